/* SPDX-License-Identifier: MIT */
/* Which peaks keep their trees, when all of them together are too many to hold. */
#ifndef REPORT_TREE_ROOM_H
#define REPORT_TREE_ROOM_H

#include "model.h"

/* So many lines take the room of one node. */
enum { LINES_FOR_A_NODE = 4 };

struct tree_claim {
    struct region *region;
    uint64_t cost;
    uint64_t nodes;
    bool asked_for;
    void *owner;
    guint rank; /* private */
};

/* How many nodes all peaks may have together. */
uint64_t tree_room(void);
/* Leaves in `claims` those that get no room, and counts them in the capture. Each region's
 * costliest peaks come first. */
void refuse_tree_claims(struct capture *capture, GArray *claims);
uint64_t capture_peak_nodes(const struct capture *capture);
/* The room that the regions take without the trees of their peaks. */
uint64_t capture_region_nodes(const struct capture *capture);
void capture_fit_trees(struct capture *capture);

#endif
