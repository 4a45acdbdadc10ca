/* SPDX-License-Identifier: MIT */
/* Trees and stacks as the capture has them. Of the engine, only this and region_runs.c call the
 * recorder. */
#ifndef PP_ENGINE_CAPTURE_H
#define PP_ENGINE_CAPTURE_H

#include "recorder/recorder.h"
#include "region_tree.h"

/* For a recorder whose iterations have a track attached, which is finished before the end. */
extern const struct pp_recorder_hooks pp_track_hooks;

struct pp_tree *pp_tree_of(struct pp_region *region);
/* In the child of a fork. */
void pp_trees_forget(void);

/* The id of the stack that leads to frame `depth`, under `innermost` unless that is 0. */
uint32_t pp_shadow_stack_id(const struct pp_guest_thread *thread, uint32_t depth,
                            pp_code innermost);
/* The same addresses may now mean other code, or the capture is a new one. */
void pp_shadow_stack_ids_forget(void);

#endif
