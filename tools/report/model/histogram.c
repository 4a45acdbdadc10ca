/* SPDX-License-Identifier: MIT */
/* A summary holds only the buckets in use: most threads have few, and there may be many threads. */
#include <string.h>

#include "assemble.h"

void summary_add_buckets(struct summary *summary, const struct bucket *added, size_t count)
{
    if (!count)
        return;
    const struct bucket *old = summary->buckets;
    struct bucket *sum = g_new(struct bucket, summary->bucket_count + count);
    size_t length = 0;
    for (size_t i = 0, k = 0; i < summary->bucket_count || k < count;) {
        bool takes_old = k == count || (i < summary->bucket_count && old[i].index < added[k].index);
        struct bucket next = takes_old ? old[i++] : added[k++];
        if (length && sum[length - 1].index == next.index)
            sum[length - 1].count += next.count;
        else
            sum[length++] = next;
    }
    g_free(summary->buckets);
    summary->buckets = g_renew(struct bucket, sum, length);
    summary->bucket_count = length;
}

void summary_histogram(const struct summary *summary, uint64_t counts[PP_BUCKETS])
{
    memset(counts, 0, PP_BUCKETS * sizeof(*counts));
    for (size_t i = 0; i < summary->bucket_count; i++)
        counts[summary->buckets[i].index] = summary->buckets[i].count;
}

uint64_t summary_percentile(const struct summary *summary, unsigned per_mille)
{
    uint64_t counts[PP_BUCKETS];
    summary_histogram(summary, counts);
    return pp_percentile(counts, &summary->metrics[0].figures, per_mille);
}
