/* SPDX-License-Identifier: MIT */
#include "figures.h"

static unsigned bucket_shift(unsigned bucket)
{
    unsigned octave = bucket >> PP_BUCKET_BITS;
    return octave ? octave - 1 : 0;
}

uint64_t pp_bucket_low(unsigned bucket)
{
    unsigned shift = bucket_shift(bucket);
    return (uint64_t)(bucket - (shift << PP_BUCKET_BITS)) << shift;
}

uint64_t pp_bucket_high(unsigned bucket)
{
    return pp_bucket_low(bucket) + (((uint64_t)1 << bucket_shift(bucket)) - 1);
}

double pp_figures_mean(const struct pp_figures *figures)
{
    return figures->count ? (double)figures->sum / (double)figures->count : 0;
}

static struct pp_wide wide_difference(struct pp_wide a, struct pp_wide b)
{
    return (struct pp_wide){a.low - b.low, a.high - b.high - (a.low < b.low)};
}

double pp_figures_deviation(const struct pp_figures *figures)
{
    if (figures->count < 2)
        return 0;
    /* Subtracting in integers keeps a small spread around a large mean. */
    uint64_t whole = figures->sum / figures->count;
    uint64_t rest = figures->sum % figures->count;
    struct pp_wide spread = wide_difference(figures->squares, pp_wide_product(whole, figures->sum));
    spread = wide_difference(spread, pp_wide_product(whole, rest));
    if (spread.high >> 63)
        return 0; /* read between two stores of its writer */
    double count = (double)figures->count;
    double fraction = (double)rest / count;
    double variance =
        ((double)spread.high * 0x1p64 + (double)spread.low) / count - fraction * fraction;
    return variance > 0 ? __builtin_sqrt(variance) : 0;
}

uint64_t pp_percentile(const uint64_t histogram[PP_BUCKETS], const struct pp_figures *figures,
                       unsigned per_mille)
{
    uint64_t count = figures->count;
    uint64_t rank = count / 1000 * per_mille + (count % 1000 * per_mille + 999) / 1000;
    uint64_t seen = 0;
    for (unsigned bucket = 0; bucket < PP_BUCKETS && rank < count; bucket++) {
        seen += histogram[bucket];
        if (seen >= rank) {
            uint64_t low = pp_bucket_low(bucket);
            uint64_t middle = low + (pp_bucket_high(bucket) - low) / 2;
            return PP_MAX(pp_figures_min(figures), PP_MIN(middle, figures->max));
        }
    }
    return figures->max;
}
