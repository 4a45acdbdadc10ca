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

static int order_counts(const void *first, const void *second)
{
    return ORDER(*(const uint64_t *)first, *(const uint64_t *)second);
}

uint64_t typical_interval(struct thread *const *threads, guint count)
{
    g_autoptr(GArray) intervals = g_array_new(false, false, sizeof(uint64_t));
    for (guint k = 0; k < count; k++)
        for (size_t i = 0; i < PP_RECENT_INTERVALS; i++)
            if (threads[k]->recent_intervals[i])
                g_array_append_vals(intervals, &threads[k]->recent_intervals[i], 1);
    g_array_sort(intervals, order_counts);
    return intervals->len ? g_array_index(intervals, uint64_t, (intervals->len - 1) / 2) : 0;
}

bool percentile_is_exact(const struct summary *summary, unsigned per_mille)
{
    const struct pp_figures *costs = &summary->metrics[0].figures;
    unsigned bucket = pp_bucket(summary_percentile(summary, per_mille));
    return pp_figures_min(costs) == costs->max || pp_bucket_low(bucket) == pp_bucket_high(bucket);
}
