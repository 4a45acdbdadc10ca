/* SPDX-License-Identifier: MIT */
/* A region's call tree over all its iterations and threads. Its records live in the capture. */
#ifndef PP_REGION_TREE_H
#define PP_REGION_TREE_H

#include "track.h"
#include "typical.h"

/* All zeros is an empty tree. */
struct pp_tree {
    struct pp_track *idle_tracks;
    uint64_t generation;
    struct pp_tree_node *root;
    struct pp_map children; /* a record, by its parent's index, its function and its call site */
    uint32_t node_count;
    /* Paths of functions are numbered from 0, which is the root's. */
    struct pp_map paths; /* a number, by its parent's and its function */
    uint32_t path_count;
    uint32_t path_capacity;
    uint32_t *counted_in; /* for each path, the last iteration that it had a part in */
    uint32_t iterations;
    /* Only capture.c knows these. */
    struct pp_typical typical;
    struct pp_region_runs *runs;
    const struct pp_region *region;
    uint64_t epoch;
    struct pp_tree_record **pages;
    uint32_t page_count;
};

/* Makes the record of node number `tree->node_count`, or returns NULL. */
typedef struct pp_tree_node *pp_tree_node_maker(struct pp_tree *tree, uint32_t parent,
                                                pp_code function, pp_code call_site);

/* Adds a finished track to its tree. Of the nodes with one path of functions, one counts the
 * iteration. */
void pp_tree_add(struct pp_track *track, pp_tree_node_maker *make_node);
/* After that, for an iteration that lay inside another. */
void pp_tree_count_nested(const struct pp_track *track);
void pp_tree_clear(struct pp_tree *tree);

#endif
