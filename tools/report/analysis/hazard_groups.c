/* SPDX-License-Identifier: MIT */
#include "hazard_groups.h"

#include "wait_places.h"

const struct frame *hazard_line(const struct hazard *hazard)
{
    /* What called the region is not to blame. */
    const struct trail *inner = intern_trail(hazard->trail->places, hazard->inner_places);
    if (!inner->count)
        return NULL;
    bool is_own;
    size_t index = trail_own_frame(inner, &is_own);
    const struct module *of_region = inner->places[inner->count - 1]->module;
    for (size_t i = 0; !is_own && inner->places[i]->module != of_region; i++)
        index += location_frames(inner->places[i])->count;
    return &hazard->stack->frames[index];
}

static int order_by_weight(const void *first, const void *second)
{
    const struct hazard *a = *(struct hazard *const *)first;
    const struct hazard *b = *(struct hazard *const *)second;
    return FIRST_OF(ORDER(b->iterations, a->iterations), ORDER(b->count, a->count));
}

static struct hazard_group *group_of(GPtrArray *of_line, const struct hazard *hazard,
                                     const struct frame *line)
{
    FOR_EACH (struct hazard_group, group, of_line)
        if (group->commonest->name == hazard->name)
            return group;
    struct hazard_group group = {hazard, line, 0, hazard->iterations, UINT64_MAX, 0};
    g_ptr_array_add(of_line, g_memdup2(&group, sizeof(group)));
    return of_line->pdata[of_line->len - 1];
}

GPtrArray *hazard_groups(const GPtrArray *hazards)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    g_ptr_array_extend(sorted, (GPtrArray *)hazards, NULL, NULL);
    g_ptr_array_sort(sorted, order_by_weight);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_line = g_hash_table_new(NULL, NULL);
    FOR_EACH (const struct hazard, hazard, sorted) {
        const struct frame *line = hazard_line(hazard);
        const struct stack *key = intern_stack(line, line != NULL);
        GPtrArray *of_line = g_hash_table_lookup(by_line, key);
        if (!of_line) {
            g_ptr_array_add(lines, of_line = g_ptr_array_new());
            g_hash_table_insert(by_line, (void *)key, of_line);
        }
        struct hazard_group *group = group_of(of_line, hazard, line);
        group->count += hazard->count;
        group->first_iteration = MIN(group->first_iteration, hazard->first_iteration);
        group->stacks++;
    }
    GPtrArray *groups = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (GPtrArray, of_line, lines)
        g_ptr_array_extend(groups, of_line, NULL, NULL);
    return groups;
}
