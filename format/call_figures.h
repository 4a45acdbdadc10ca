/* SPDX-License-Identifier: MIT */
/* The figures and histogram of one path's calls. Many paths always cost the same; while min equals
 * max, only the count is kept up, and pp_calls_settle works out the rest. */
#ifndef PP_CALL_FIGURES_H
#define PP_CALL_FIGURES_H

#include "format.h"

/* The number of significant bits. */
PP_INLINE unsigned pp_call_bucket(uint64_t cost)
{
    unsigned exponent = (unsigned)(pp_double_bits(2 * cost + 1) >> PP_MANTISSA_BITS);
    return PP_MIN(exponent - PP_EXPONENT_BIAS, PP_CALL_BUCKETS - 1U);
}

PP_INLINE bool pp_calls_are_equal(const struct pp_figures *figures)
{
    return figures->max == ~figures->inverted_min;
}

PP_INLINE void pp_calls_settle(struct pp_figures *figures, uint64_t *histogram)
{
    if (!pp_calls_are_equal(figures))
        return;
    figures->sum = figures->count * figures->max;
    figures->squares = pp_wide_product(figures->sum, figures->max);
    histogram[pp_call_bucket(figures->max)] = figures->count;
}

PP_INLINE void pp_calls_add(struct pp_figures *figures, uint64_t *histogram, uint64_t cost)
{
    if (pp_calls_are_equal(figures) && PP_LIKELY(cost == figures->max)) {
        figures->count++;
        return;
    }
    pp_calls_settle(figures, histogram);
    /* Not pp_figures_add: extremes change too often here for its branches to be predicted. */
    figures->count++;
    figures->inverted_min = PP_MAX(figures->inverted_min, ~cost);
    figures->max = PP_MAX(figures->max, cost);
    figures->sum += cost;
    pp_wide_add(&figures->squares, pp_wide_product(cost, cost));
    histogram[pp_call_bucket(cost)]++;
}

#endif
