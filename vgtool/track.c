/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "track.h"

#include "region_tree.h"

enum { FIRST_TABLE_SIZE = 64 };

static const struct pp_function folded_paths = {.code = PP_CODE_FOLDED};

static struct pp_node **find_slot(const struct pp_track *track, const struct pp_node *parent,
                                  const struct pp_function *function)
{
    for (size_t at = pp_track_slot(parent, function);; at++) {
        struct pp_node **slot = &track->table[at & track->table_mask];
        if (!*slot || ((*slot)->parent == parent && (*slot)->function == function))
            return slot;
    }
}

static void resize_table(struct pp_track *track, size_t size)
{
    struct pp_node **old = track->table;
    size_t old_size = old ? track->table_mask + 1 : 0;
    track->table = PP_NEW(struct pp_node *, size);
    track->table_mask = size - 1;
    for (size_t i = 0; i < old_size; i++)
        if (old[i])
            *find_slot(track, old[i]->parent, old[i]->function) = old[i];
    if (old)
        VG_(free)(old);
}

struct pp_node *pp_track_add_child(struct pp_track *track, const struct pp_function *function)
{
    struct pp_node *parent = track->cursor;
    if (parent->function == &folded_paths)
        return NULL;
    struct pp_node **slot = find_slot(track, parent, function);
    if (!*slot && (parent->depth >= PP_MAX_TREE_DEPTH || track->node_count >= PP_MAX_TREE_NODES)) {
        track->folded = true;
        function = &folded_paths;
        slot = find_slot(track, parent, function);
    }
    if (*slot)
        return *slot;
    struct pp_node *node = *slot = PP_NEW(struct pp_node, 1);
    node->function = function;
    node->parent = parent;
    node->depth = parent->depth + 1;
    /* Sparse, so that nearly every call finds its node in the first slot. */
    if ((size_t)++track->node_count * 8 > track->table_mask)
        resize_table(track, 2 * (track->table_mask + 1));
    return node;
}

static void drop_nodes(struct pp_track *track)
{
    for (size_t i = 0; i <= track->table_mask; i++) {
        if (track->table[i])
            VG_(free)(track->table[i]);
        track->table[i] = NULL;
    }
    track->node_count = 0;
}

struct pp_track *pp_track_open(struct pp_tree *tree, uint32_t frame)
{
    struct pp_track *track = tree->idle_tracks;
    if (track) {
        tree->idle_tracks = track->next;
    } else {
        track = PP_NEW(struct pp_track, 1);
        track->tree = tree;
        resize_table(track, FIRST_TABLE_SIZE);
    }
    /* Paths of earlier iterations must not crowd out those of a later peak. */
    if (track->node_count > PP_MAX_TREE_NODES / 2)
        drop_nodes(track);
    track->cursor = track->last_touched = track->root.next_touched = &track->root;
    track->root.frame = frame;
    track->origin = pp_guest_count(PP_PRIMARY);
    track->folded = false;
    track->next = pp_guest.tracks;
    pp_guest.tracks = track;
    pp_guest_update_growth();
    return track;
}

void pp_track_finish(struct pp_track *track)
{
    uint64_t now = pp_track_time(track, pp_guest_count(PP_PRIMARY));
    for (struct pp_node *node = track->cursor; node; node = node->parent)
        pp_node_add_call(node, now - node->entered);
    track->cursor = &track->root;
    track->root.function = pp_guest.frames[track->root.frame].function;
}

const struct pp_path_node *pp_track_flatten(struct pp_track *track, uint32_t *count)
{
    static struct pp_path_node *nodes;
    static size_t capacity;
    if (capacity <= track->node_count)
        PP_RESIZE(nodes, capacity = 2 * (size_t)track->node_count + 1);
    *count = 0;
    struct pp_node *node = &track->root;
    do {
        node->flat_index = *count;
        nodes[(*count)++] = (struct pp_path_node){
            .function = node->function ? node->function->code : 0,
            .calls = node->per_call.count,
            .total = node->per_call.sum,
            .parent = node->parent ? node->parent->flat_index : 0,
        };
    } while ((node = node->next_touched) != &track->root);
    return nodes;
}

void pp_track_close(struct pp_track *track)
{
    for (struct pp_node *node = &track->root; node->next_touched;) {
        struct pp_node *next = node->next_touched;
        unsigned last = pp_call_bucket(node->per_call.max);
        for (unsigned i = pp_call_bucket(pp_figures_min(&node->per_call)); i <= last; i++)
            node->histogram[i] = 0;
        node->per_call = (struct pp_figures){0};
        node->next_touched = NULL;
        node = next;
    }
    struct pp_track **link = &pp_guest.tracks;
    while (*link != track)
        link = &(*link)->next;
    *link = track->next;
    pp_guest_update_growth();
    track->next = track->tree->idle_tracks;
    track->tree->idle_tracks = track;
}

void pp_host_release_tree(struct pp_iteration *iteration)
{
    pp_track_close(iteration->tree);
}
