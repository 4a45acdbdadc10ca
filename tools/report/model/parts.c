/* SPDX-License-Identifier: MIT */
/* The regions that lie directly inside a region's iterations. */
#include <math.h>
#include <string.h>

#include "assemble.h"
#include "order.h"

void region_add_part_total(struct region *region, const char *part, uint64_t cost)
{
    if (!region->part_totals)
        region->part_totals = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    uint64_t *total = g_hash_table_lookup(region->part_totals, part);
    if (!total)
        g_hash_table_insert(region->part_totals, (void *)part, total = g_new0(uint64_t, 1));
    *total += cost;
}

static void add_total(void *part, void *total, void *region)
{
    region_add_part_total(region, part, *(const uint64_t *)total);
}

void region_add_part_totals(struct region *into, const struct region *from)
{
    into->has_more_parts |= from->has_more_parts;
    if (from->part_totals)
        g_hash_table_foreach(from->part_totals, add_total, into);
}

static int order_parts(const void *first, const void *second)
{
    const struct nested *a = first;
    const struct nested *b = second;
    return FIRST_OF(ORDER(b->cost, a->cost), strcmp(a->region, b->region));
}

void peak_sort_parts(struct peak *peak)
{
    g_array_sort(peak->parts, order_parts);
}

static double total_of(const struct capture *capture, const struct region *region, const char *part)
{
    if (region->has_more_parts) {
        const struct summary *inner = &capture_region(capture, part)->summary;
        return inner->outer == region->name ? (double)inner->nested_cost : NAN;
    }
    const uint64_t *total =
        region->part_totals ? g_hash_table_lookup(region->part_totals, part) : NULL;
    return total ? (double)*total : 0;
}

static double cost_in(const struct peak *peak, const char *part)
{
    for (guint i = 0; peak->parts && i < peak->parts->len; i++)
        if (g_array_index(peak->parts, struct nested, i).region == part)
            return (double)g_array_index(peak->parts, struct nested, i).cost;
    return 0;
}

double typical_part(const struct capture *capture, const struct region *region,
                    const struct peak *peak, const char *part)
{
    /* With many threads, their peaks may be most of the iterations. */
    enum { MOST_LEFT_OUT = 64 };
    uint64_t count = region->summary.metrics[0].figures.count;
    guint left_out = (guint)MIN(MIN(region->peaks->len, MOST_LEFT_OUT), count / 2);
    double total = total_of(capture, region, part);
    if (isnan(total) || count < (peak->warmup ? 1 : 2))
        return NAN;
    for (guint i = 0; i < left_out; i++)
        total -= cost_in(region->peaks->pdata[i], part);
    return MAX(total, 0) / (double)(count - left_out);
}

const struct nested *slow_part(const struct capture *capture, const struct region *region,
                               const struct peak *peak)
{
    uint64_t median = summary_percentile(&region->summary, 500);
    if (pp_bucket(peak->values[0]) <= pp_bucket(median))
        return NULL;
    const struct nested *slowest = NULL;
    double most = (double)(peak->values[0] - median) / 2;
    for (guint i = 0; peak->parts && i < peak->parts->len; i++) {
        const struct nested *part = &g_array_index(peak->parts, struct nested, i);
        double excess = (double)part->cost - typical_part(capture, region, peak, part->region);
        if (excess > most) {
            most = excess;
            slowest = part;
        }
    }
    return slowest;
}
