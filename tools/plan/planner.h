/* SPDX-License-Identifier: MIT */
/* Makes the plan for each file that a run's processes load. */
#ifndef PLAN_PLANNER_H
#define PLAN_PLANNER_H

#include "expression.h"

struct planner;

/* `tags` are struct tag_expression. `tell` gets each message for the user, once. */
struct planner *planner_new(char **functions, GPtrArray *tags, bool hooks,
                            void (*tell)(const char *message));
/* A struct pp_plan, which is empty for a file that cannot be read. */
GBytes *planner_plan(struct planner *planner, const char *path, const struct pp_choice *choices,
                     uint32_t choice_count);
/* The region of a function in those files that --function names, or NULL. */
const char *planner_find_named(struct planner *planner, const GPtrArray *paths);
/* Before a run, with the files that it is known to load. False if a tag fits no function, and none
 * is still to be found. */
bool planner_check_tags(struct planner *planner, const GPtrArray *paths, GError **error);

#endif
