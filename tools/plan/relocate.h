/* SPDX-License-Identifier: MIT */
/* Moving a function's first instructions out of the way of a jump. */
#ifndef PLAN_RELOCATE_H
#define PLAN_RELOCATE_H

#include "plan/plan.h"

struct entry;
struct subject;

/* Whether it starts with its return address on top of the stack, as a split-off part does not. */
bool is_called(struct subject *subject, const struct entry *entry);
/* Each of these returns why the function cannot be hooked, or NULL. */
const char *move_start(struct subject *subject, const struct entry *entry,
                       struct pp_moved_code *moved);
const char *check_return(struct subject *subject, const struct entry *entry);

#endif
