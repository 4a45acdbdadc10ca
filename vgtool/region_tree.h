/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A region's call tree over all its iterations and threads. It lives in the capture. */
#ifndef PP_REGION_TREE_H
#define PP_REGION_TREE_H

#include "track.h"

struct pp_tree {
    struct pp_track *idle_tracks;
    uint64_t epoch;
    uint64_t generation;
    struct pp_tree_record **pages;
    uint32_t page_count;
    uint32_t node_count;
    struct pp_map children; /* a node's index, by its parent's and its code */
};

struct pp_tree *pp_tree_of(struct pp_region *region);
/* Adds a finished track to its tree. */
void pp_tree_commit(struct pp_track *track, const struct pp_region *region);
/* In the child of a fork. */
void pp_trees_forget(void);

#endif
