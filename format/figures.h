/* SPDX-License-Identifier: MIT */
/* Running figures and histogram buckets. All integer, so merging is exact in any order. */
#ifndef PP_FIGURES_H
#define PP_FIGURES_H

#include "base/compiler.h"

struct pp_wide {
    uint64_t low;
    uint64_t high;
};

/* All zeros is the empty set. */
struct pp_figures {
    uint64_t count;
    uint64_t inverted_min;
    uint64_t max;
    uint64_t sum;
    struct pp_wide squares;
};

/* 64 buckets for each power of two: a bucket's middle is within 0.8% of all its values. */
enum { PP_BUCKET_BITS = 6, PP_BUCKETS = (65 - PP_BUCKET_BITS) << PP_BUCKET_BITS };

PP_INLINE struct pp_wide pp_wide_product(uint64_t a, uint64_t b)
{
#ifdef __SIZEOF_INT128__
    __extension__ unsigned __int128 product = (unsigned __int128)a * b;
    return (struct pp_wide){(uint64_t)product, (uint64_t)(product >> 64)};
#else
    uint64_t first = (a >> 32) * (uint32_t)b + ((uint64_t)(uint32_t)a * (uint32_t)b >> 32);
    uint64_t second = (b >> 32) * (uint32_t)a + (uint32_t)first;
    return (struct pp_wide){a * b, (a >> 32) * (b >> 32) + (first >> 32) + (second >> 32)};
#endif
}

/* PP_ADD in one instruction, which compilers never make of an atomic load and store. */
PP_INLINE void pp_increase(uint64_t *sum, uint64_t term)
{
#ifdef __x86_64__
    __asm__("addq %1, %0" : "+m"(*sum) : "er"(term) : "cc");
#else
    PP_ADD(*sum, term);
#endif
}

PP_INLINE void pp_wide_add(struct pp_wide *sum, struct pp_wide term)
{
#ifdef __x86_64__
    __asm__("addq %2, %0; adcq %3, %1"
            : "+m"(sum->low), "+m"(sum->high)
            : "r"(term.low), "er"(term.high)
            : "cc");
#else
    uint64_t low = sum->low + term.low;
    PP_STORE(sum->low, low);
    PP_ADD(sum->high, term.high + (low < term.low));
#endif
}

PP_INLINE uint64_t pp_figures_min(const struct pp_figures *figures)
{
    return figures->count ? ~figures->inverted_min : 0;
}

PP_INLINE void pp_figures_add(struct pp_figures *figures, uint64_t value)
{
    if (PP_UNLIKELY(~value > figures->inverted_min))
        PP_STORE(figures->inverted_min, ~value);
    if (PP_UNLIKELY(value > figures->max))
        PP_STORE(figures->max, value);
    pp_increase(&figures->sum, value);
    pp_wide_add(&figures->squares, PP_IS_KNOWN(value >> 32 == 0)
                                       ? (struct pp_wide){value * value, 0}
                                       : pp_wide_product(value, value));
    pp_increase(&figures->count, 1);
}

/* `from` may be another thread's. */
PP_INLINE void pp_figures_merge(struct pp_figures *into, const struct pp_figures *from)
{
    uint64_t inverted_min = PP_LOAD(from->inverted_min);
    uint64_t max = PP_LOAD(from->max);
    into->inverted_min = PP_MAX(into->inverted_min, inverted_min);
    into->max = PP_MAX(into->max, max);
    into->count += PP_LOAD(from->count);
    into->sum += PP_LOAD(from->sum);
    pp_wide_add(&into->squares,
                (struct pp_wide){PP_LOAD(from->squares.low), PP_LOAD(from->squares.high)});
}

enum { PP_MANTISSA_BITS = 52, PP_EXPONENT_BIAS = 1023 };

/* `value` as a double, whose exponent finds its top bit: bsr is slow on AMD. */
PP_INLINE uint64_t pp_double_bits(uint64_t value)
{
    union {
        double number;
        uint64_t bits;
    } converted = {(double)(int64_t)value};
    return converted.bits;
}

PP_INLINE unsigned pp_bucket(uint64_t value)
{
#if defined(__x86_64__) && defined(__SSE2__)
    /* A double's exponent and first digits say the same as the code below. */
    if (PP_LIKELY(value >> PP_MANTISSA_BITS == 0)) {
        uint64_t bucket = (pp_double_bits(value) >> (PP_MANTISSA_BITS - PP_BUCKET_BITS)) -
                          ((PP_EXPONENT_BIAS + PP_BUCKET_BITS - 1) << PP_BUCKET_BITS);
        return (unsigned)(value < 1U << PP_BUCKET_BITS ? value : bucket);
    }
#endif
    unsigned top_bit = 63U ^ (unsigned)__builtin_clzll(value | 1U << PP_BUCKET_BITS);
    unsigned shift = top_bit - PP_BUCKET_BITS;
    return (shift << PP_BUCKET_BITS) + (unsigned)(value >> shift);
}

uint64_t pp_bucket_low(unsigned bucket);
uint64_t pp_bucket_high(unsigned bucket);

/* Costs above this are outliers. The spread is judged from below the median, where none lie. */
PP_INLINE uint64_t pp_outlier_fence(uint64_t tenth_percentile, uint64_t median)
{
    return median + PP_MAX(4 * (median - tenth_percentile), median / 10);
}

double pp_figures_mean(const struct pp_figures *figures);
/* Of the population. */
double pp_figures_deviation(const struct pp_figures *figures);
/* Nearest rank; `per_mille` 999 is p99.9. */
uint64_t pp_percentile(const uint64_t histogram[PP_BUCKETS], const struct pp_figures *figures,
                       unsigned per_mille);

#endif
