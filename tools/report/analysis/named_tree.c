/* SPDX-License-Identifier: MIT */
#include "named_tree.h"

#include "tools/report/model/line_costs.h"
#include "tools/report/model/tree.h"
#include "tools/report/symbols/resolver.h"

/* One real function: where it is in the tree, and its lines. */
struct function {
    GHashTable *own_costs; /* a uint64_t, by node */
    GPtrArray *lines;
    bool has_inlined;
};

static void function_free(void *item)
{
    struct function *function = item;
    g_hash_table_unref(function->own_costs);
    g_ptr_array_unref(function->lines);
    g_free(function);
}

static void note_own_cost(GHashTable *functions, struct node *node, uint64_t cost)
{
    struct function *function = g_hash_table_lookup(functions, node->function);
    if (!function || !function->has_inlined || !cost)
        return;
    uint64_t *sum = g_hash_table_lookup(function->own_costs, node);
    if (!sum)
        g_hash_table_insert(function->own_costs, node, sum = g_new0(uint64_t, 1));
    *sum += cost;
}

/* Adds `cost` to each inlined function of `frames` below `node`, and returns the innermost. */
static struct node *descend(struct node *node, const struct stack *frames, uint64_t cost,
                            bool apportioned)
{
    for (size_t i = frames->count; i-- > 1;) {
        /* A function that is inlined in itself would be mixed up with its real recursion. */
        if (frames->frames[i - 1].function == node->function)
            continue;
        node = node_child(node, frames->frames[i - 1].function);
        node->inlined = true;
        node->apportioned |= apportioned;
        node->total += cost;
    }
    return node;
}

/* `functions` is NULL for a tree of real functions. */
static void add_calls(struct node *node, const struct node *site, GHashTable *functions)
{
    node->total += site->total;
    node->calls += site->calls;
    if (functions)
        note_own_cost(functions, node, site->self);
    FOR_EACH (const struct node, child, site->children) {
        const struct location *call = functions ? child->site->call : NULL;
        struct node *caller =
            call ? descend(node, location_frames(call), child->total, false) : node;
        add_calls(node_child(caller, child->function), child, functions);
    }
}

static GHashTable *list_functions(const struct profile *profile)
{
    GHashTable *functions = g_hash_table_new_full(NULL, NULL, NULL, function_free);
    g_autoptr(GPtrArray) lines = line_costs_list(profile->lines);
    FOR_EACH (struct line_cost, line, lines) {
        const char *name = line->place->function;
        struct function *function = g_hash_table_lookup(functions, name);
        if (!function) {
            function = g_new(struct function, 1);
            *function = (struct function){g_hash_table_new_full(NULL, NULL, NULL, g_free),
                                          g_ptr_array_new(), false};
            g_hash_table_insert(functions, (void *)name, function);
        }
        g_ptr_array_add(function->lines, line);
        function->has_inlined |= line->frames->count > 1 && line->cost;
    }
    return functions;
}

static void share_own_cost(const struct function *function, struct node *node, uint64_t cost)
{
    struct sharing sharing = {.cost = cost};
    FOR_EACH (const struct line_cost, line, function->lines)
        sharing.weight += line->cost;
    bool apportioned = g_hash_table_size(function->own_costs) > 1;
    FOR_EACH (const struct line_cost, line, function->lines) {
        uint64_t share = next_share(&sharing, line->cost);
        if (share)
            descend(node, line->frames, share, apportioned);
    }
}

static struct node *build(const struct profile *profile, enum detail detail)
{
    g_autoptr(GHashTable) functions = detail == WITH_INLINED ? list_functions(profile) : NULL;
    struct node *root = node_new(profile->sites->function);
    add_calls(root, profile->sites, functions);
    FOR_EACH_VALUE (const struct function, function, functions) {
        GHashTableIter at;
        void *node;
        void *cost;
        for (g_hash_table_iter_init(&at, function->own_costs);
             g_hash_table_iter_next(&at, &node, &cost);)
            share_own_cost(function, node, *(const uint64_t *)cost);
    }
    tree_finish(root, 0);
    return root;
}

const struct node *profile_tree(struct profile *profile, enum detail detail)
{
    if (!profile->trees[detail])
        profile->trees[detail] = build(profile, detail);
    return profile->trees[detail];
}

static void mark_as_samples(struct node *node)
{
    node->samples = node->total;
    FOR_EACH (struct node, child, node->children)
        mark_as_samples(child);
}

/* Takes `profile`. */
static struct node *tree_in_units(struct profile *profile, uint64_t cost)
{
    struct node *tree = profile ? build(profile, WITH_INLINED) : NULL;
    if (tree && profile->sampled) {
        mark_as_samples(tree);
        tree_finish(tree, cost);
    }
    profile_free(profile);
    return tree;
}

struct node *peak_tree_with_inlined(const struct peak *peak)
{
    return tree_in_units(profile_of_peak(peak), peak->values[0]);
}

struct node *region_tree_with_inlined(const struct region *region)
{
    return tree_in_units(profile_of_mean(region), region->summary.metrics[0].figures.sum);
}
