/* SPDX-License-Identifier: MIT */
/* Trees and stacks as the capture has them. No other file of the engine calls the recorder. */
#ifndef PP_ENGINE_CAPTURE_H
#define PP_ENGINE_CAPTURE_H

#include "recorder/region.h"
#include "region_tree.h"

struct pp_tree *pp_tree_of(struct pp_region *region);
/* Adds a finished track to the tree of `region`. */
void pp_track_commit(struct pp_track *track, const struct pp_region *region);
/* A finished track as a peak's tree. Valid until the next call. */
const struct pp_path_node *pp_track_flatten(struct pp_track *track, uint32_t *count);
/* In the child of a fork. */
void pp_trees_forget(void);

/* The id of the stack that leads to frame `depth`, under `innermost` unless that is 0. */
uint32_t pp_shadow_stack_id(const struct pp_guest_thread *thread, uint32_t depth,
                            pp_code innermost);
/* The same addresses may now mean other code, or the capture is a new one. */
void pp_shadow_stack_ids_forget(void);

#endif
