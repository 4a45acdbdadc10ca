/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "track.h"

#include "region_tree.h"

enum { FIRST_TABLE_SIZE = 64 };

static const struct pp_function folded_paths = {.code = PP_CODE_FOLDED};

static struct pp_node **find_slot(const struct pp_track *track, const struct pp_node *parent,
                                  const struct pp_function *function)
{
    for (size_t at = pp_hash_step((uintptr_t)function << 17, (uintptr_t)parent);; at++) {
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

/* Unused nodes, linked through `parent`. */
static struct pp_node *spare_nodes;

static struct pp_node *new_node(void)
{
    enum { BATCH = 512 };
    _Static_assert(sizeof(struct pp_node) == 64, "one cache line");
    if (!spare_nodes) {
        struct pp_node *batch =
            (void *)VG_ROUNDUP((Addr)PP_NEW(struct pp_node, BATCH + 1), sizeof(*batch));
        for (size_t i = 1; i < BATCH; i++)
            batch[i - 1].parent = &batch[i];
        spare_nodes = batch;
    }
    struct pp_node *node = spare_nodes;
    spare_nodes = node->parent;
    return node;
}

static bool is_too_deep(const struct pp_node *parent)
{
    unsigned depth = 0;
    while ((parent = parent->parent))
        depth++;
    return depth >= PP_MAX_TREE_DEPTH;
}

static PP_NOINLINE struct pp_node *add_child(struct pp_track *track,
                                             const struct pp_function *function)
{
    struct pp_node *parent = track->cursor;
    if (track->node_count >= PP_MAX_TREE_NODES || is_too_deep(parent)) {
        track->folded = true;
        function = &folded_paths;
    }
    if ((size_t)track->node_count * 4 > track->table_mask)
        resize_table(track, 2 * (track->table_mask + 1));
    struct pp_node **slot = find_slot(track, parent, function);
    if (!*slot) {
        *slot = new_node();
        **slot = (struct pp_node){.function = function, .parent = parent};
        track->node_count++;
    }
    return *slot;
}

void pp_track_enter_slowly(struct pp_track *track, const struct pp_function *function,
                           uint64_t count)
{
    if (PP_UNLIKELY(track->cursor->function == &folded_paths))
        return;
    struct pp_node *node = *find_slot(track, track->cursor, function);
    if (PP_UNLIKELY(!node))
        node = add_child(track, function);
    *track->expected = node;
    pp_track_descend(track, node, count);
}

static void drop_nodes(struct pp_track *track)
{
    for (size_t i = 0; i <= track->table_mask; i++) {
        struct pp_node *node = track->table[i];
        if (!node)
            continue;
        if (node->tally)
            VG_(free)(node->tally);
        node->parent = spare_nodes;
        spare_nodes = node;
        track->table[i] = NULL;
    }
    track->node_count = 0;
    track->root.first_callee = NULL;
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
    track->cursor = &track->root;
    track->expected = &track->root.first_callee;
    track->next_call = track->calls;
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
    for (struct pp_node *node = track->cursor; node; node = node->parent) {
        pp_track_make_room(track);
        pp_track_list_call(track, node, pp_guest_count(PP_PRIMARY));
    }
    track->cursor = &track->root;
    track->root.function = pp_guest.frames[track->root.frame].function;
}

static void start_tally(struct pp_track *track, struct pp_node *node)
{
    if (node->parent && !(node->parent->tally && node->parent->tally->next))
        start_tally(track, node->parent);
    if (!node->tally)
        node->tally = PP_NEW(struct pp_tally, 1);
    node->tally->next = &track->root;
    if (track->last_tallied)
        track->last_tallied->tally->next = node;
    track->last_tallied = node;
}

void pp_track_tally(struct pp_track *track)
{
    for (const struct pp_finished_call *call = track->calls; call < track->next_call; call++) {
        struct pp_node *node = call->node;
        if (PP_UNLIKELY(!node->tally || !node->tally->next))
            start_tally(track, node);
        pp_calls_add(&node->tally->per_call, node->tally->histogram, call->cost);
    }
    track->next_call = track->calls;
}

const struct pp_path_node *pp_track_flatten(struct pp_track *track, uint32_t *count)
{
    static struct pp_path_node *nodes;
    static size_t capacity;
    if (capacity <= track->node_count) {
        capacity = 2 * (size_t)track->node_count + 1;
        PP_RESIZE(nodes, capacity);
    }
    pp_track_tally(track);
    *count = 0;
    struct pp_node *node = &track->root;
    do {
        pp_calls_settle(&node->tally->per_call, node->tally->histogram);
        node->tally->flat_index = *count;
        nodes[(*count)++] = (struct pp_path_node){
            .function = node->function ? node->function->code : 0,
            .calls = node->tally->per_call.count,
            .total = node->tally->per_call.sum,
            .parent = node->parent ? node->parent->tally->flat_index : 0,
        };
    } while ((node = node->tally->next) != &track->root);
    return nodes;
}

static void clear_tallies(struct pp_track *track)
{
    for (struct pp_tally *tally = track->root.tally; tally->next;) {
        struct pp_tally *next = tally->next->tally;
        unsigned last = pp_call_bucket(tally->per_call.max);
        for (unsigned i = pp_call_bucket(pp_figures_min(&tally->per_call)); i <= last; i++)
            tally->histogram[i] = 0;
        tally->per_call = (struct pp_figures){0};
        tally->next = NULL;
        tally = next;
    }
    track->last_tallied = NULL;
}

void pp_track_close(struct pp_track *track)
{
    if (track->last_tallied)
        clear_tallies(track);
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
