/* SPDX-License-Identifier: MIT */
#include "spikes.h"

#include "tools/report/model/waits.h"
#include "tools/report/util/hashing.h"

/* Each takes a walk of its tree. */
enum { MAX_JUDGED = 96 };
static const double SAME_KIND = 0.5;

static void spike_free(void *spike)
{
    blame_free(((struct spike *)spike)->blame);
    g_free(spike);
}

static bool was_counted(const struct peak *peak)
{
    return peak->signature > PP_LOOKED_ORDINARY && peak->occurrences;
}

static struct spike *kind_of(GPtrArray *spikes, const struct region *region,
                             const struct peak *peak)
{
    g_autoptr(Profile) profile = peak->mostly_away ? NULL : profile_of_peak(peak);
    struct blame *blame = profile ? blame_new(profile, region_typical(region), NULL, NULL) : NULL;
    if (blame && is_unsampled_leaf(blame_culprit(blame, 0)->line.function))
        g_clear_pointer(&blame, blame_free);
    if (!blame)
        return NULL;
    FOR_EACH (struct spike, spike, spikes) {
        if (blame_overlap(spike->blame, blame) > SAME_KIND) {
            blame_free(blame);
            return spike;
        }
    }
    struct spike *spike = g_memdup2(&(struct spike){peak, blame, 0}, sizeof(*spike));
    g_ptr_array_add(spikes, spike);
    return spike;
}

GPtrArray *region_spikes(const struct region *region)
{
    GPtrArray *spikes = g_ptr_array_new_with_free_func(spike_free);
    if (!region->sites)
        return spikes;
    uint64_t fence = region_fence(region);
    g_autoptr(GPtrArray) whole = region_whole_iterations(region);
    g_autoptr(GHashTable) kinds = g_hash_table_new(hash_word, g_int64_equal); /* by signature */
    guint judged = 0;
    FOR_EACH (const struct peak, peak, whole) {
        bool has_signature = peak->signature > PP_LOOKED_ORDINARY;
        if (peak->values[0] <= fence || peak->warmup)
            continue;
        struct spike *spike = has_signature ? g_hash_table_lookup(kinds, &peak->signature) : NULL;
        /* One that is only a peak is among the occurrences of a costlier one with its signature. */
        uint64_t count = was_counted(peak) ? peak->occurrences : !spike;
        if (!spike && judged++ < MAX_JUDGED && (spike = kind_of(spikes, region, peak)) &&
            has_signature)
            g_hash_table_insert(kinds, (void *)&peak->signature, spike);
        if (spike)
            spike->count += count;
    }
    return spikes;
}

uint64_t unsorted_outliers(const struct region *region, const GPtrArray *spikes)
{
    uint64_t count = 0;
    unsigned last_ordinary = pp_bucket(region_fence(region));
    for (size_t i = 0; i < region->summary.bucket_count; i++)
        if (region->summary.buckets[i].index > last_ordinary)
            count += region->summary.buckets[i].count;
    FOR_EACH (const struct spike, spike, spikes)
        count = less(count, spike->count);
    return count;
}
