/* SPDX-License-Identifier: MIT */
#include "kernel_work.h"

#include <string.h>

#include "tools/report/model/hazards.h"
#include "tools/report/util/intern.h"

enum { ENOUGH_SAMPLES = 8 };

/* Inside an allocation or a stream's function, these are no hazards of their own. */
static const char *const inner_calls[] = {"brk",    "madvise", "mmap", "mprotect",
                                          "mremap", "munmap",  "read", "write"};

static uint64_t cost_in_kernel(const struct node *node)
{
    uint64_t cost = g_str_equal(node->function, KERNEL_LEAF) ? node->total : 0;
    FOR_EACH (const struct node, child, node->children)
        cost += cost_in_kernel(child);
    return cost;
}

uint64_t possible_kernel_ns(const struct peak *peak)
{
    return peak_samples(peak) >= ENOUGH_SAMPLES ? cost_in_kernel(peak_tree(peak)) : peak->values[0];
}

static void note_functions(GHashTable *functions, const struct node *node)
{
    g_hash_table_add(functions, (void *)node->function);
    FOR_EACH (const struct node, child, node->children)
        note_functions(functions, child);
}

/* A tree may have another name for an offset, and for a part such as `f.cold`. */
static bool may_have_run(const struct hazard *hazard, GHashTable *functions)
{
    const char *function = hazard->trail->count ? hazard->trail->places[0]->function : NULL;
    return !function || is_offset(function) || strchr(function, '.') ||
           g_hash_table_contains(functions, function) ||
           g_hash_table_contains(functions, intern("[folded]"));
}

static void add_once(GPtrArray *names, const char *name)
{
    if (!g_ptr_array_find(names, name, NULL))
        g_ptr_array_add(names, (void *)name);
}

GPtrArray *possible_system_calls(const struct region *region, const struct peak *peak)
{
    GPtrArray *names = g_ptr_array_new();
    g_autoptr(GHashTable) functions = g_hash_table_new(NULL, NULL);
    const struct node *own = peak ? peak_tree(peak) : NULL;
    if (own || region->sites)
        note_functions(functions, own ? own : region->sites);
    FOR_EACH (const struct hazard, hazard, region->hazards)
        if (hazard->kind == PP_HAZARD_SYSCALL && (!own || may_have_run(hazard, functions)))
            add_once(names, hazard->name);
    for (size_t i = 0; i < PP_COUNT(inner_calls); i++)
        if (g_hash_table_contains(functions, intern(inner_calls[i])))
            add_once(names, intern(inner_calls[i]));
    return names;
}
