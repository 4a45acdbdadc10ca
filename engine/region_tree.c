/* SPDX-License-Identifier: MIT */
#include "region_tree.h"

void pp_tree_clear(struct pp_tree *tree)
{
    pp_map_clear(&tree->children);
    pp_map_clear(&tree->paths);
    tree->root = NULL;
    tree->node_count = tree->path_count = 0;
    tree->generation++;
}

static uint32_t add_path(struct pp_tree *tree)
{
    if (tree->path_count == tree->path_capacity) {
        tree->path_capacity = 2 * tree->path_capacity + 16;
        PP_RESIZE(tree->counted_in, tree->path_capacity);
    }
    tree->counted_in[tree->path_count] = tree->iterations - 1;
    return tree->path_count++;
}

static uint64_t key_of(uint32_t parent, pp_code function)
{
    return pp_hash_step(pp_hash_step(1, parent), function);
}

static void link_child(struct pp_track *track, struct pp_node *node, pp_tree_node_maker *make_node)
{
    struct pp_tree *tree = track->tree;
    pp_code function = pp_node_function(node);
    pp_code site = pp_node_call_site(track, node);
    if (tree->path_count >= PP_MAX_PATHS &&
        !pp_map_get_number(&tree->paths, key_of(node->parent->path, function))) {
        track->folded = true;
        function = PP_CODE_FOLDED;
    }
    if (function == PP_CODE_FOLDED || tree->node_count - tree->path_count >= PP_MAX_EXTRA_NODES)
        site = 0;
    uint32_t parent = node->parent->record->index;
    uint64_t key = pp_hash_step(key_of(parent, function), site);
    if (!(node->record = pp_map_get(&tree->children, key))) {
        if (!(node->record = make_node(tree, parent, function, site)))
            return;
        tree->node_count++;
        pp_map_set(&tree->children, key, node->record);
    }
    uint64_t path_key = key_of(node->parent->path, function);
    if (!(node->path = (uint32_t)pp_map_get_number(&tree->paths, path_key))) {
        node->path = add_path(tree);
        pp_map_set_number(&tree->paths, path_key, node->path);
    }
}

/* Gives no record to a node whose cost an ancestor has already. */
static void link_node(struct pp_track *track, struct pp_node *node, pp_tree_node_maker *make_node)
{
    struct pp_tree *tree = track->tree;
    if (!node->parent) {
        if (!tree->root && (tree->root = make_node(tree, 0, pp_node_function(node), 0))) {
            tree->node_count++;
            add_path(tree);
        }
        node->record = tree->root;
        return;
    }
    if (!node->parent->record)
        link_node(track, node->parent, make_node);
    if (node->parent->record && node->parent->record->function != PP_CODE_FOLDED)
        link_child(track, node, make_node);
}

static void unlink_nodes(struct pp_track *track)
{
    track->root.record = NULL;
    for (size_t i = 0; i <= track->table_mask; i++)
        if (track->table[i])
            track->table[i]->record = NULL;
    track->generation = track->tree->generation;
}

/* The node's record, with this iteration counted for its path; NULL if it has none. */
PP_INLINE struct pp_tree_node *visit(struct pp_track *track, const struct pp_tree *tree,
                                     uint32_t iteration, struct pp_node *node,
                                     pp_tree_node_maker *make_node)
{
    if (PP_UNLIKELY(!node->record)) {
        link_node(track, node, make_node);
        if (!node->record)
            return NULL;
    }
    struct pp_tree_node *record = node->record;
    uint32_t *counted_in = &tree->counted_in[node->path];
    record->iterations += *counted_in != iteration;
    *counted_in = iteration;
    return record;
}

static void add_tally(struct pp_tree_node *record, struct pp_tally *tally, bool left_out)
{
    pp_calls_settle(&tally->per_call, tally->histogram);
    pp_calls_settle(&record->per_call, record->histogram);
    pp_figures_merge(&record->per_call, &tally->per_call);
    if (left_out) {
        record->left_out_calls += tally->per_call.count;
        record->left_out_total += tally->per_call.sum;
    }
    unsigned last = pp_call_bucket(tally->per_call.max);
    for (unsigned i = pp_call_bucket(pp_figures_min(&tally->per_call)); i <= last; i++)
        record->histogram[i] += tally->histogram[i];
}

void pp_tree_add(struct pp_track *track, pp_tree_node_maker *make_node)
{
    struct pp_tree *tree = track->tree;
    uint32_t iteration = ++tree->iterations;
    bool left_out = track->left_out;
    if (track->generation != tree->generation)
        unlink_nodes(track);
    for (uint32_t i = 0; i < track->tally_count; i++) {
        struct pp_tree_node *record =
            visit(track, tree, iteration, track->tallies[i].node, make_node);
        if (record)
            add_tally(record, &track->tallies[i], left_out);
    }
    /* Backwards, so that a reader never finds a child with more than its parent has. */
    for (const struct pp_finished_call *call = track->next_call; call-- > track->calls;) {
        struct pp_tree_node *record = visit(track, tree, iteration, call->node, make_node);
        if (PP_UNLIKELY(!record))
            continue;
        pp_calls_add(&record->per_call, record->histogram, call->cost);
        if (left_out) {
            record->left_out_calls++;
            record->left_out_total += call->cost;
        }
    }
}

void pp_tree_count_nested(const struct pp_track *track)
{
    for (uint32_t i = 0; i < track->tally_count; i++)
        if (track->tallies[i].node->record)
            track->tallies[i].node->record->nested_total += track->tallies[i].per_call.sum;
    for (const struct pp_finished_call *call = track->calls; call < track->next_call; call++)
        if (call->node->record)
            call->node->record->nested_total += call->cost;
}
