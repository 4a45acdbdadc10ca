/* SPDX-License-Identifier: MIT */
/* /proc gives no frame pointer, so where a rule needs one, it is worked out from the code. */
#ifndef WAITS_FRAME_POINTER_H
#define WAITS_FRAME_POINTER_H

#include "stack_copy.h"

/* Whether `address` can be a return address. */
bool follows_call(const struct code_map *map, uint64_t address);
/* Of the frame that is at `rule` with this stack pointer; 0 if it is in doubt. */
uint64_t find_frame_pointer(struct stack_copy *stack, const struct code_range *range,
                            struct rule *rule, uint64_t sp);

#endif
