/* SPDX-License-Identifier: MIT */
#include "region_tree.h"

enum { ROOT = 1 };

void pp_tree_clear(struct pp_tree *tree)
{
    pp_map_clear(&tree->children);
    pp_map_clear(&tree->paths);
    tree->node_count = tree->path_count = 0;
    tree->generation++;
}

/* Returns the new place, or 0. A `path` of 0 is a new one. */
static uint32_t add_place(struct pp_tree *tree, struct pp_tree_node *record, uint32_t path)
{
    if (!record)
        return 0;
    uint32_t place = ++tree->node_count;
    if (place >= tree->capacity) {
        tree->capacity = 2 * place;
        PP_RESIZE(tree->places, tree->capacity);
    }
    tree->places[place] = (struct pp_tree_place){record, path ? path : place, tree->commits - 1};
    tree->path_count += !path;
    return place;
}

static uint64_t key_of(uint32_t parent, pp_code function)
{
    return pp_hash_step(pp_hash_step(1, parent), function);
}

static uint32_t place_child(struct pp_track *track, const struct pp_node *node,
                            pp_tree_node_maker *make_node)
{
    struct pp_tree *tree = track->tree;
    uint32_t parent = node->parent->place;
    uint32_t parent_path = tree->places[parent].path;
    pp_code function = pp_node_function(node);
    pp_code site = pp_node_call_site(track, node);
    if (tree->path_count >= PP_MAX_PATHS &&
        !pp_map_get_number(&tree->paths, key_of(parent_path, function))) {
        track->folded = true;
        function = PP_CODE_FOLDED;
    }
    if (function == PP_CODE_FOLDED || tree->node_count - tree->path_count >= PP_MAX_EXTRA_NODES)
        site = 0;
    uint64_t key = pp_hash_step(key_of(parent, function), site);
    uint32_t place = (uint32_t)pp_map_get_number(&tree->children, key);
    if (place)
        return place;
    uint32_t path = (uint32_t)pp_map_get_number(&tree->paths, key_of(parent_path, function));
    place = add_place(tree, make_node(tree, parent - 1, function, site), path);
    pp_map_set_number(&tree->children, key, place);
    if (!path)
        pp_map_set_number(&tree->paths, key_of(parent_path, function), place);
    return place;
}

/* Gives no place to a node whose cost an ancestor holds already. */
static void place_node(struct pp_track *track, struct pp_node *node, pp_tree_node_maker *make_node)
{
    struct pp_tree *tree = track->tree;
    if (!node->parent) {
        node->place = tree->node_count
                          ? ROOT
                          : add_place(tree, make_node(tree, 0, pp_node_function(node), 0), 0);
        return;
    }
    if (!node->parent->place)
        place_node(track, node->parent, make_node);
    if (node->parent->place && tree->places[node->parent->place].record->function != PP_CODE_FOLDED)
        node->place = place_child(track, node, make_node);
}

static void forget_places(struct pp_track *track)
{
    track->root.place = 0;
    for (size_t i = 0; i <= track->table_mask; i++)
        if (track->table[i])
            track->table[i]->place = 0;
    track->generation = track->tree->generation;
}

/* The node's record, with this iteration counted for its path; NULL if it has none. */
PP_INLINE struct pp_tree_node *visit(struct pp_track *track, struct pp_tree *tree,
                                     struct pp_node *node, pp_tree_node_maker *make_node)
{
    if (PP_UNLIKELY(!node->place)) {
        place_node(track, node, make_node);
        if (!node->place)
            return NULL;
    }
    const struct pp_tree_place *place = &tree->places[node->place];
    struct pp_tree_place *path = &tree->places[place->path];
    place->record->iterations += path->counted_in != tree->commits;
    path->counted_in = tree->commits;
    return place->record;
}

static void add_tallies(struct pp_track *track, pp_tree_node_maker *make_node)
{
    struct pp_node *node = &track->root;
    do {
        struct pp_tree_node *record = visit(track, track->tree, node, make_node);
        struct pp_tally *tally = node->tally;
        if (!record)
            continue;
        pp_calls_settle(&tally->per_call, tally->histogram);
        pp_calls_settle(&record->per_call, record->histogram);
        pp_figures_merge(&record->per_call, &tally->per_call);
        unsigned last = pp_call_bucket(tally->per_call.max);
        for (unsigned i = pp_call_bucket(pp_figures_min(&tally->per_call)); i <= last; i++)
            record->histogram[i] += tally->histogram[i];
    } while ((node = node->tally->next) != &track->root);
}

void pp_tree_add(struct pp_track *track, pp_tree_node_maker *make_node)
{
    struct pp_tree *tree = track->tree;
    tree->commits++;
    if (track->generation != tree->generation)
        forget_places(track);
    if (track->last_tallied)
        add_tallies(track, make_node);
    /* Backwards, so that a reader never finds a child with more than its parent has. */
    for (const struct pp_finished_call *call = track->next_call; call-- > track->calls;) {
        struct pp_tree_node *record = visit(track, tree, call->node, make_node);
        if (PP_LIKELY(record))
            pp_calls_add(&record->per_call, record->histogram, call->cost);
    }
}
