/* SPDX-License-Identifier: MIT */
/* An iteration inside another is part of that one's cost, and must not be exported beside it. */
#include "export.h"
#include "tools/report/view/wording.h"

void part_free(struct part *part)
{
    g_clear_pointer(&part->inner, g_ptr_array_unref);
    g_free(part);
}

static bool lies_inside(const struct peak *inner, const struct peak *outer)
{
    return origin_key(&inner->origin) == origin_key(&outer->origin) &&
           inner->thread_name == outer->thread_name &&
           inner->thread->ordinal == outer->thread->ordinal && outer->began < inner->began &&
           inner->began <= outer->last_begin;
}

static guint drop_inner_peaks(GPtrArray *parts)
{
    guint before = parts->len;
    for (guint i = before; i--;) {
        const struct part *inner = parts->pdata[i];
        bool inside = false;
        FOR_EACH (const struct part, outer, parts)
            inside |= lies_inside(inner->peak, outer->peak);
        if (inside)
            g_ptr_array_remove_index(parts, i);
    }
    return before - parts->len;
}

static uint64_t room_in(const struct part *outer)
{
    uint64_t room = outer->region->summary.metrics[0].figures.sum;
    for (guint i = 0; outer->inner && i < outer->inner->len; i++)
        room -= ((const struct part *)outer->inner->pdata[i])->region->summary.nested_cost;
    return room;
}

/* `outer` is NULL if there are several. One whose iteration was never counted, as when it is open
 * for the whole run, does not hold what lay inside. */
static bool place_inside(struct part *inner, struct part *outer, uint64_t all_others)
{
    uint64_t cost = inner->region->summary.nested_cost;
    if (!outer || outer == inner)
        return cost < inner->region->summary.metrics[0].figures.sum || cost <= all_others;
    if (cost > room_in(outer))
        return false;
    if (!outer->inner)
        outer->inner = g_ptr_array_new();
    g_ptr_array_add(outer->inner, inner);
    return true;
}

static guint mark_inner_regions(const GPtrArray *parts)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
    uint64_t all = 0;
    FOR_EACH (struct part, part, parts) {
        g_hash_table_insert(by_name, (void *)part->region->name, part);
        all += part->region->summary.metrics[0].figures.sum;
    }
    guint count = 0;
    FOR_EACH (struct part, part, parts) {
        const struct summary *summary = &part->region->summary;
        struct part *outer = g_hash_table_lookup(by_name, summary->outer);
        /* With --region, the one around it is not there to hold it. */
        if (summary->nested_cost && (outer || parts->len > 1))
            part->outermost_only = place_inside(part, outer, all - summary->metrics[0].figures.sum);
        count += part->outermost_only;
    }
    return count;
}

void count_nested_once(struct selection *selection)
{
    GPtrArray *parts = selection->parts;
    bool of_peaks = parts->len && ((const struct part *)parts->pdata[0])->peak;
    guint count = of_peaks ? drop_inner_peaks(parts) : mark_inner_regions(parts);
    if (count && selection->capture->regions->len > 1)
        export_remark(fmt("what ran inside another iteration counts only there (%s); --region "
                          "exports one by itself",
                          fmt_plural(count, "region")));
}
