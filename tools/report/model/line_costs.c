/* SPDX-License-Identifier: MIT */
#include "line_costs.h"

#include "order.h"

GHashTable *line_costs_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

struct line_cost *line_costs_at(GHashTable *lines, const struct stack *frames,
                                const struct location *place)
{
    struct line_cost *line = g_hash_table_lookup(lines, frames);
    if (!line) {
        line = g_memdup2(&(struct line_cost){.frames = frames, .place = place}, sizeof(*line));
        g_hash_table_insert(lines, (void *)frames, line);
    } else if (line->place->module == place->module ? place->address < line->place->address
                                                    : order_locations(place, line->place) < 0) {
        line->place = place;
    }
    return line;
}

void line_costs_add(GHashTable **into, GHashTable *from)
{
    if (from && !*into)
        *into = line_costs_new();
    FOR_EACH_VALUE (const struct line_cost, line, from) {
        struct line_cost *sum = line_costs_at(*into, line->frames, line->place);
        sum->cost += line->cost;
        sum->runs += line->runs;
        sum->left_out_cost += line->left_out_cost;
        sum->left_out_runs += line->left_out_runs;
        sum->iterations += line->iterations;
    }
}

void line_costs_subtract(GHashTable *from, GHashTable *part)
{
    FOR_EACH_VALUE (const struct line_cost, taken, from ? part : NULL) {
        struct line_cost *line = line_costs_at(from, taken->frames, taken->place);
        line->cost = less(line->cost, taken->cost);
        line->runs = less(line->runs, taken->runs);
    }
}

static int order_lines(const void *first, const void *second)
{
    const struct line_cost *a = *(struct line_cost *const *)first;
    const struct line_cost *b = *(struct line_cost *const *)second;
    return a->cost != b->cost ? ORDER(b->cost, a->cost) : order_stacks(a->frames, b->frames);
}

GPtrArray *line_costs_list(GHashTable *lines)
{
    GPtrArray *list = g_ptr_array_new();
    FOR_EACH_VALUE (struct line_cost, line, lines)
        g_ptr_array_add(list, line);
    g_ptr_array_sort(list, order_lines);
    return list;
}
