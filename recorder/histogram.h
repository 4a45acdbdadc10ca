/* SPDX-License-Identifier: MIT */
/* A row's histogram. Costs fill few of the 59 powers of two, so each gets its block of counters
 * when it is first met. */
#ifndef PP_HISTOGRAM_H
#define PP_HISTOGRAM_H

#include "format/format.h"

enum { PP_OCTAVES = PP_BUCKETS / PP_BLOCK_BUCKETS };

struct pp_histogram {
    /* By 1 + the octave, so that the pending bucket 0 finds NULL. */
    uint32_t *counts[1 + PP_OCTAVES];
    /* The second is made only when the first is full, and then holds any further block. */
    struct pp_histogram_record *records[2];
};

/* The caller holds the lock. */
bool pp_histogram_create(struct pp_histogram *histogram, uint32_t row);
void pp_histogram_clear(struct pp_histogram *histogram);
/* False for lack of memory. Takes the lock only to make the second record. */
bool pp_histogram_add(struct pp_histogram *histogram, unsigned bucket, uint64_t count);
/* `histogram` may be another thread's. */
void pp_histogram_read(const struct pp_histogram *histogram, uint64_t sums[PP_BUCKETS]);

/* Adds 1 to bucket `pending` - 1, unless that needs pp_histogram_add. */
PP_INLINE bool pp_histogram_add_quickly(struct pp_histogram *histogram, uint64_t pending)
{
    pending += PP_BLOCK_BUCKETS - 1;
    uint32_t *counts = histogram->counts[pending / PP_BLOCK_BUCKETS];
    if (PP_UNLIKELY(!counts))
        return false;
    uint32_t count = counts[pending % PP_BLOCK_BUCKETS] + 1;
    if (PP_UNLIKELY(count == 0))
        return false;
    PP_STORE(counts[pending % PP_BLOCK_BUCKETS], count);
    return true;
}

#endif
