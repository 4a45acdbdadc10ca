/* SPDX-License-Identifier: MIT */
#include "source_lines.h"

#include "tools/report/model/line_costs.h"
#include "tools/report/util/intern.h"

static struct source_line *line_for(GArray *lines, GHashTable *indices,
                                    const struct line_cost *cost)
{
    const struct stack *key = intern_stack(cost->frames->frames, 1);
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(indices, key));
    if (!number) {
        g_array_append_vals(
            lines, &(struct source_line){.frame = key->frames[0], .place = cost->place}, 1);
        g_hash_table_insert(indices, (void *)key, GUINT_TO_POINTER(number = lines->len));
    }
    return &g_array_index(lines, struct source_line, number - 1);
}

static void share_among_samples(GArray *lines, uint64_t samples, uint64_t cost)
{
    struct sharing sharing = {.cost = cost, .weight = samples};
    for (guint i = 0; i < lines->len; i++) {
        struct source_line *line = &g_array_index(lines, struct source_line, i);
        line->samples = line->self;
        line->self = next_share(&sharing, line->samples);
    }
    if (sharing.seen >= samples)
        return;
    struct source_line rest = {.frame.function = intern("[unattributed]"),
                               .self = cost - sharing.given,
                               .samples = samples - sharing.seen};
    g_array_append_val(lines, rest);
}

static int order_by_cost(const void *first, const void *second)
{
    return ORDER(((const struct source_line *)second)->self,
                 ((const struct source_line *)first)->self);
}

GArray *peak_source_lines(const struct region *region, const struct peak *peak)
{
    if (!peak->lines || !peak->recorded)
        return NULL;
    GArray *lines = g_array_new(false, false, sizeof(struct source_line));
    g_autoptr(GHashTable) indices = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) own = line_costs_list(peak->lines);
    FOR_EACH (const struct line_cost, cost, own) {
        struct source_line *line = line_for(lines, indices, cost);
        line->self += cost->cost;
        line->runs += cost->runs;
    }
    uint64_t samples = peak_samples(peak);
    if (samples)
        share_among_samples(lines, samples, peak->values[0]);
    const struct profile *typical = peak_reference(region, peak);
    g_autoptr(GPtrArray) usual = line_costs_list(typical ? typical->lines : NULL);
    FOR_EACH (const struct line_cost, cost, usual) {
        if (!typical || !cost->cost)
            break;
        struct source_line *line = line_for(lines, indices, cost);
        line->typical += (double)cost->cost * typical->line_cost_factor;
        line->typical_runs += (double)cost->runs * typical->line_runs_factor;
    }
    g_array_sort(lines, order_by_cost); /* which is stable */
    return lines;
}
