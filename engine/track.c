/* SPDX-License-Identifier: MIT */
#include "track.h"

#include "region_tree.h"

enum { FIRST_TABLE_SIZE = 64 };

uint64_t pp_node_generation;

static const struct pp_function folded_paths = {.code = PP_CODE_FOLDED};

PP_INLINE struct pp_node **find_slot(const struct pp_track *track, const struct pp_node *parent,
                                     const struct pp_function *function, uint32_t site)
{
    uint64_t hash = pp_hash_step((uint64_t)(uintptr_t)function << 17 ^ site, (uintptr_t)parent);
    for (size_t at = (size_t)hash;; at++) {
        struct pp_node **slot = &track->table[at & track->table_mask];
        const struct pp_node *node = *slot;
        if (!node || (node->parent == parent && node->function == function && node->site == site))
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
            *find_slot(track, old[i]->parent, old[i]->function, old[i]->site) = old[i];
    pp_driver_free(old);
}

/* Unused nodes, linked through `parent`. */
static struct pp_node *spare_nodes;

static struct pp_node *new_node(void)
{
    enum { BATCH = 512, CACHE_LINE = 64 };
    _Static_assert(sizeof(struct pp_node) <= CACHE_LINE, "one cache line");
    if (!spare_nodes) {
        char *memory = (char *)PP_NEW(struct pp_node, BATCH + 2);
        struct pp_node *batch = (void *)(memory + -(uintptr_t)memory % CACHE_LINE);
        for (size_t i = 1; i < BATCH; i++)
            batch[i - 1].parent = &batch[i];
        spare_nodes = batch;
    }
    struct pp_node *node = spare_nodes;
    spare_nodes = node->parent;
    return node;
}

/* The path of functions that a call from the cursor would take. */
struct path {
    uint64_t hash;
    unsigned callers;
    bool is_recursive;
};

static struct path path_to(const struct pp_track *track, const struct pp_function *function)
{
    struct path path = {.hash = pp_hash_step(1, (uintptr_t)function)};
    for (const struct pp_node *node = track->cursor; node->parent; node = node->parent) {
        path.hash = pp_hash_step(path.hash, (uintptr_t)node->function);
        path.callers++;
        path.is_recursive |= node->function == function;
    }
    return path;
}

static bool tells_sites_apart(const struct pp_track *track)
{
    return track->node_count - track->path_count < PP_MAX_EXTRA_NODES;
}

/* Calls must find the nodes with sites no more, or a subtree could go on growing under each. */
static void expect_nothing(struct pp_track *track)
{
    track->root.first_callee = NULL;
    for (size_t i = 0; i <= track->table_mask; i++)
        if (track->table[i])
            track->table[i]->first_callee = track->table[i]->next_callee = NULL;
}

static struct pp_node *add_node(struct pp_track *track, const struct pp_function *function,
                                struct pp_site site, uint64_t path)
{
    if ((size_t)track->node_count * 4 > track->table_mask)
        resize_table(track, 2 * (track->table_mask + 1));
    struct pp_node *node = new_node();
    *node = (struct pp_node){.function = function, .site = site.key, .parent = track->cursor};
    *find_slot(track, node->parent, function, node->site) = node;
    if (node->site)
        pp_map_set_number(&track->call_sites, (uintptr_t)node, site.code);
    track->node_count++;
    if (!pp_map_get_number(&track->paths, path)) {
        pp_map_set_number(&track->paths, path, true);
        track->path_count++;
    } else if (track->node_count - track->path_count == PP_MAX_EXTRA_NODES) {
        expect_nothing(track);
    }
    return node;
}

static PP_NOINLINE struct pp_node *
add_child(struct pp_track *track, const struct pp_function *function, struct pp_site site)
{
    const struct pp_site anywhere = {0};
    struct path path = path_to(track, function);
    if (path.callers < PP_MAX_TREE_DEPTH &&
        (track->path_count < PP_MAX_PATHS || pp_map_get_number(&track->paths, path.hash)))
        return add_node(track, function, path.is_recursive ? anywhere : site, path.hash);
    track->folded = true;
    struct pp_node *node = *find_slot(track, track->cursor, &folded_paths, 0);
    return node ? node
                : add_node(track, &folded_paths, anywhere, path_to(track, &folded_paths).hash);
}

PP_INLINE struct pp_node *find_child(const struct pp_track *track,
                                     const struct pp_function *function, uint32_t site)
{
    struct pp_node *node = *find_slot(track, track->cursor, function, site);
    return PP_LIKELY(node) ? node : *find_slot(track, track->cursor, function, 0);
}

void pp_track_enter_slowly(const struct pp_function *function, pp_address resume, uint32_t depth,
                           uint64_t count, struct pp_track *track)
{
    if (PP_UNLIKELY(track->cursor->function == &folded_paths))
        return;
    if (PP_UNLIKELY(!tells_sites_apart(track)))
        resume = 0;
    struct pp_node *node = find_child(track, function, (uint32_t)resume);
    if (PP_UNLIKELY(!node))
        node = add_child(
            track, function,
            (struct pp_site){(uint32_t)resume, resume ? pp_driver.code_at(resume - 1) : 0});
    *track->expected = node;
    pp_track_descend(track, node, depth, count);
}

struct pp_node *pp_track_child(struct pp_track *track, struct pp_node *parent,
                               const struct pp_function *function, struct pp_site site)
{
    if (parent->function == &folded_paths)
        return NULL;
    if (!tells_sites_apart(track))
        site.key = 0;
    struct pp_node *cursor = track->cursor;
    track->cursor = parent;
    struct pp_node *node = find_child(track, function, site.key);
    if (!node)
        node = add_child(track, function, site);
    track->cursor = cursor;
    return node;
}

static void drop_nodes(struct pp_track *track)
{
    for (size_t i = 0; i <= track->table_mask; i++) {
        struct pp_node *node = track->table[i];
        if (!node)
            continue;
        node->parent = spare_nodes;
        spare_nodes = node;
        track->table[i] = NULL;
    }
    pp_node_generation++;
    pp_map_clear(&track->call_sites);
    pp_map_clear(&track->paths);
    track->node_count = track->path_count = 0;
    track->root.first_callee = NULL;
}

struct pp_track *pp_track_take(struct pp_tree *tree)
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
    if (track->path_count > PP_MAX_PATHS / 2)
        drop_nodes(track);
    track->ran.count = 0;
    track->cursor = &track->root;
    track->expected = &track->root.first_callee;
    track->next_call = track->calls;
    track->thread = NULL;
    track->folded = track->outlived_function = false;
    return track;
}

static void join_thread(struct pp_track *track, struct pp_guest_thread *thread)
{
    pp_stretches_collect(thread);
    track->thread = thread;
    track->origin += pp_counter_value(thread, PP_PRIMARY);
    track->next = thread->tracks;
    thread->tracks = track;
    pp_update_growing_tracks(thread);
}

static void leave_thread(struct pp_track *track)
{
    struct pp_track **link = &track->thread->tracks;
    while (*link != track)
        link = &(*link)->next;
    *link = track->next;
    pp_update_growing_tracks(track->thread);
    track->thread = NULL;
}

struct pp_track *pp_track_open(struct pp_guest_thread *thread, struct pp_tree *tree, uint32_t frame)
{
    struct pp_track *track = pp_track_take(tree);
    track->root.frame = frame;
    track->origin = 0;
    join_thread(track, thread);
    return track;
}

static void leave_frames_above(struct pp_track *track, uint32_t depth)
{
    while (track->cursor->frame > depth) {
        pp_track_make_room(track);
        pp_track_leave(track, track->cursor->frame, pp_counter_value(track->thread, PP_PRIMARY));
    }
}

void pp_track_suspend(struct pp_track *track, uint32_t depth)
{
    pp_stretches_collect(track->thread);
    leave_frames_above(track, depth);
    track->origin -= pp_counter_value(track->thread, PP_PRIMARY);
    leave_thread(track);
}

void pp_track_resume(struct pp_track *track, struct pp_guest_thread *thread, int32_t shift)
{
    struct pp_node *node = track->cursor;
    do
        node->frame += (uint32_t)shift;
    while ((node = node->parent));
    join_thread(track, thread);
    leave_frames_above(track, thread->depth);
}

void pp_track_finish(struct pp_track *track)
{
    pp_stretches_collect(track->thread);
    for (struct pp_node *node = track->cursor; node; node = node->parent) {
        pp_track_make_room(track);
        pp_track_list_call(track, node, pp_counter_value(track->thread, PP_PRIMARY));
    }
    track->cursor = &track->root;
    track->root.function = track->thread->frames[track->root.frame].function;
}

static PP_NOINLINE void start_tally(struct pp_track *track, struct pp_node *node)
{
    if (node->parent && !node->parent->tally)
        start_tally(track, node->parent);
    if (track->tally_count == track->tally_capacity) {
        track->tally_capacity += track->tally_capacity / 2 + 16;
        PP_RESIZE(track->tallies, track->tally_capacity);
    }
    track->tallies[track->tally_count] = (struct pp_tally){.node = node};
    node->tally = ++track->tally_count;
}

struct pp_tally *pp_track_tally_of(struct pp_track *track, struct pp_node *node)
{
    if (PP_UNLIKELY(!node->tally))
        start_tally(track, node);
    return &track->tallies[node->tally - 1];
}

void pp_track_tally(struct pp_track *track)
{
    for (const struct pp_finished_call *call = track->calls; call < track->next_call; call++) {
        struct pp_tally *tally = pp_track_tally_of(track, call->node);
        pp_calls_add(&tally->per_call, tally->histogram, call->cost);
    }
    track->next_call = track->calls;
}

void pp_track_close(struct pp_track *track)
{
    while (track->tally_count)
        track->tallies[--track->tally_count].node->tally = 0;
    if (track->thread)
        leave_thread(track);
    track->next = track->tree->idle_tracks;
    track->tree->idle_tracks = track;
}
