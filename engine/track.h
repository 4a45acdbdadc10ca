/* SPDX-License-Identifier: MIT */
/* The call tree of one open iteration. Its nodes outlive the iteration, so that the next one finds
 * them ready. A finished call is only listed; the list is summed up by node when it is full or the
 * iteration is a peak, and otherwise goes straight into the region's tree.
 *
 * A node stands for a function and its call site under one parent, so a path of functions may have
 * several. Their number would grow exponentially in a recursion, where calls therefore share a node
 * with no site. */
#ifndef PP_TRACK_H
#define PP_TRACK_H

#include "format/call_figures.h"
#include "map.h"
#include "stretches.h"

enum {
    /* Of functions, in one tree. Further ones are folded. */
    PP_MAX_PATHS = 262144,
    /* Nodes beyond the first of each path. A tree with this many tells no more sites apart. */
    PP_MAX_EXTRA_NODES = 131072,
    PP_LISTED_CALLS = 2048,
};

/* A node's calls in this iteration. */
struct pp_tally {
    struct pp_node *node;
    struct pp_figures per_call;
    uint64_t histogram[PP_CALL_BUCKETS];
};

/* One cache line, since every call touches one. */
struct pp_node {
    const struct pp_function *function;
    /* The low half of the address behind its call, which is enough within one caller. With 0 it
     * takes calls from anywhere. */
    uint32_t site;
    uint32_t frame; /* the depth of the open call */
    uint64_t entered;
    struct pp_node *parent;
    /* Calls mostly come in the order that they came last time. */
    struct pp_node *first_callee;
    struct pp_node *next_callee;
    struct pp_tree_node *record; /* in the region's tree, once known */
    uint32_t path;               /* the number that its path of functions has there */
    uint32_t tally;              /* counted from 1; 0 while it has none */
};

struct pp_site {
    uint32_t key; /* a node's `site` */
    pp_code code;
};

struct pp_finished_call {
    struct pp_node *node;
    uint64_t cost;
};

struct pp_track {
    struct pp_node *cursor;
    struct pp_node **expected; /* holds a child of the cursor, or NULL */
    struct pp_node **table;    /* by parent, function and site */
    size_t table_mask;
    struct pp_finished_call *next_call;
    uint64_t origin;
    struct pp_track *next;    /* of the thread, or of the idle ones */
    struct pp_tally *tallies; /* parents first */
    uint32_t tally_count;
    uint32_t tally_capacity;
    struct pp_guest_thread *thread;
    struct pp_tree *tree;
    uint64_t generation;      /* of the tree, when the records were looked up */
    struct pp_map call_sites; /* by node; found early, since the code may be unloaded */
    struct pp_map paths;      /* by a hash of their functions */
    uint32_t path_count;
    uint32_t node_count;
    uint32_t end_frame; /* where a peak's stack leads to; 0 for the stack of its begin */
    bool folded;
    bool outlived_function; /* the one that began it */
    bool left_out;          /* of the typical iteration */
    struct pp_ran ran;
    struct pp_node root;
    struct pp_finished_call calls[PP_LISTED_CALLS];
};

/* Rises whenever a node may have come to stand for another path. */
extern uint64_t pp_node_generation;

/* Starts a track at the function in frame `frame`. The thread must be at this address whenever the
 * track is finished or closed. */
struct pp_track *pp_track_open(struct pp_guest_thread *thread, struct pp_tree *tree,
                               uint32_t frame);
/* An empty track on no thread, which can only be added to and closed. */
struct pp_track *pp_track_take(struct pp_tree *tree);
/* Takes it off its thread, whose frames above `depth` end for it. Nothing counts meanwhile. */
void pp_track_suspend(struct pp_track *track, uint32_t depth);
/* Its frames now lie `shift` deeper, as far as the thread has them. */
void pp_track_resume(struct pp_track *track, struct pp_guest_thread *thread, int32_t shift);
/* Ends the calls that are still open, and makes the root the whole iteration. */
void pp_track_finish(struct pp_track *track);
/* Empties the list into the tallies. */
void pp_track_tally(struct pp_track *track);
void pp_track_close(struct pp_track *track);

/* Finds or adds it. NULL under a node that is folded. */
struct pp_node *pp_track_child(struct pp_track *track, struct pp_node *parent,
                               const struct pp_function *function, struct pp_site site);
/* Valid until the next one is started. */
struct pp_tally *pp_track_tally_of(struct pp_track *track, struct pp_node *node);

/* pp_track_enter for a call that was not expected. */
void pp_track_enter_slowly(const struct pp_function *function, pp_address resume, uint32_t depth,
                           uint64_t count, struct pp_track *track);

PP_INLINE pp_code pp_node_function(const struct pp_node *node)
{
    return node->function ? node->function->code : 0;
}

/* Inside the call instruction; 0 if unknown. */
PP_INLINE pp_code pp_node_call_site(const struct pp_track *track, const struct pp_node *node)
{
    return pp_map_get_number(&track->call_sites, (uintptr_t)node);
}

/* Whole units since the track began, so that the parts of a tree add up to its cost. */
PP_INLINE uint64_t pp_track_time(const struct pp_track *track, uint64_t count)
{
    count -= track->origin;
    return PP_LIKELY(pp_driver.primary_divisor < 2) ? count : count / pp_driver.primary_divisor;
}

PP_INLINE void pp_track_descend(struct pp_track *track, struct pp_node *node, uint32_t depth,
                                uint64_t count)
{
    node->frame = depth;
    node->entered = pp_track_time(track, count);
    track->cursor = node;
    track->expected = &node->first_callee;
    /* Prefetching NULL would walk the page tables each time. */
    __builtin_prefetch(node->first_callee ? node->first_callee : node);
    __builtin_prefetch(node->next_callee ? node->next_callee : node);
}

PP_INLINE void pp_track_enter(struct pp_track *track, const struct pp_function *function,
                              pp_address resume, uint32_t depth, uint64_t count)
{
    struct pp_node *node = *track->expected;
    if (PP_LIKELY(node && node->function == function) &&
        (PP_LIKELY(node->site == (uint32_t)resume) || !node->site))
        pp_track_descend(track, node, depth, count);
    else
        pp_track_enter_slowly(function, resume, depth, count, track);
}

PP_INLINE bool pp_track_is_full(const struct pp_track *track)
{
    return track->next_call == track->calls + PP_LISTED_CALLS;
}

PP_INLINE void pp_track_make_room(struct pp_track *track)
{
    if (PP_UNLIKELY(pp_track_is_full(track)))
        pp_track_tally(track);
}

/* This and pp_track_leave need room in the list. */
PP_INLINE void pp_track_list_call(struct pp_track *track, struct pp_node *node, uint64_t count)
{
    *track->next_call++ =
        (struct pp_finished_call){node, pp_track_time(track, count) - node->entered};
}

/* The frame at `depth` is going. */
PP_INLINE void pp_track_leave(struct pp_track *track, uint32_t depth, uint64_t count)
{
    struct pp_node *node = track->cursor;
    if (PP_UNLIKELY(node->frame != depth))
        return;
    if (PP_UNLIKELY(!node->parent)) {
        /* The function that began the region has returned, so its caller is the root now. */
        node->frame--;
        track->outlived_function = true;
        return;
    }
    track->cursor = node->parent;
    track->expected = &node->next_callee;
    pp_track_list_call(track, node, count);
}

#endif
