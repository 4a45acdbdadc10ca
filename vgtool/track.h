/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The call tree of one open iteration. Its nodes outlive the iteration, so that the next one finds
 * them ready; only those that it touched are visited at its end. */
#ifndef PP_TRACK_H
#define PP_TRACK_H

#include "guest.h"
#include "model.h"

enum { PP_MAX_TREE_NODES = 262144 };

struct pp_node {
    const struct pp_function *function;
    struct pp_node *parent;
    struct pp_node *next_touched; /* NULL until the iteration enters it; the list is a ring */
    uint32_t frame;               /* the depth of the open call */
    uint32_t depth;
    uint64_t entered;
    struct pp_tree_node *total; /* its place in the region's tree, once known */
    uint32_t total_index;
    uint32_t flat_index;
    struct pp_figures per_call;
    uint64_t histogram[PP_CALL_BUCKETS];
};

struct pp_track {
    struct pp_node *cursor;
    struct pp_node **table; /* by parent and function */
    size_t table_mask;
    struct pp_node *last_touched;
    uint64_t origin;
    struct pp_track *next; /* of the thread, or of the idle ones */
    struct pp_tree *tree;
    uint64_t generation; /* of the tree, when `total` was looked up */
    uint32_t node_count;
    bool folded;
    struct pp_node root;
};

/* Starts a track at the function in frame `frame` of the thread at hand. */
struct pp_track *pp_track_open(struct pp_tree *tree, uint32_t frame);
/* Ends the calls that are still open, and makes the root the whole iteration. */
void pp_track_finish(struct pp_track *track);
/* Valid until the next call. */
const struct pp_path_node *pp_track_flatten(struct pp_track *track, uint32_t *count);
void pp_track_close(struct pp_track *track);

/* Finds or adds a child of the cursor; NULL if the call is inside a folded node. */
struct pp_node *pp_track_add_child(struct pp_track *track, const struct pp_function *function);

PP_INLINE size_t pp_track_slot(const struct pp_node *parent, const struct pp_function *function)
{
    return (((uintptr_t)parent ^ (uintptr_t)function << 17) * 0x9e3779b97f4a7c15U) >> 40;
}

PP_INLINE unsigned pp_call_bucket(uint64_t cost)
{
    unsigned bits = 63U ^ (unsigned)__builtin_clzll(2 * cost + 1);
    return PP_MIN(bits, PP_CALL_BUCKETS - 1U);
}

/* Whole units since the track began, so that the parts of a tree add up to its cost. */
PP_INLINE uint64_t pp_track_time(const struct pp_track *track, uint64_t count)
{
    count -= track->origin;
    return PP_LIKELY(pp_model.primary_divisor == 1) ? count : count / pp_model.primary_divisor;
}

PP_INLINE void pp_track_enter(struct pp_track *track, const struct pp_function *function,
                              uint64_t count)
{
    struct pp_node *parent = track->cursor;
    struct pp_node *node = track->table[pp_track_slot(parent, function) & track->table_mask];
    if (PP_UNLIKELY(!node || node->parent != parent || node->function != function) &&
        !(node = pp_track_add_child(track, function)))
        return;
    if (!node->next_touched) {
        node->next_touched = &track->root;
        track->last_touched->next_touched = node;
        track->last_touched = node;
    }
    node->frame = pp_guest.depth;
    node->entered = pp_track_time(track, count);
    track->cursor = node;
}

PP_INLINE void pp_node_add_call(struct pp_node *node, uint64_t cost)
{
    /* Not pp_figures_add: extremes change too often here for its branches to be predicted. */
    struct pp_figures *figures = &node->per_call;
    figures->count++;
    figures->inverted_min = PP_MAX(figures->inverted_min, ~cost);
    figures->max = PP_MAX(figures->max, cost);
    figures->sum += cost;
    pp_wide_add(&figures->squares, pp_wide_product(cost, cost));
    node->histogram[pp_call_bucket(cost)]++;
}

/* The top frame is about to go. */
PP_INLINE void pp_track_leave(struct pp_track *track, uint64_t count)
{
    struct pp_node *node = track->cursor;
    if (PP_UNLIKELY(node->frame != pp_guest.depth))
        return;
    if (PP_UNLIKELY(!node->parent)) {
        /* The function that began the region has returned, so its caller holds it now. */
        node->frame--;
        return;
    }
    pp_node_add_call(node, pp_track_time(track, count) - node->entered);
    track->cursor = node->parent;
}

#endif
