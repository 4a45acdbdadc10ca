/* SPDX-License-Identifier: MIT */
/* From a copy of a stack to places in code. Nothing else of the copy is kept. */
#ifndef WAITS_STACK_WALK_H
#define WAITS_STACK_WALK_H

#include <linux/perf_event.h>

#include "stack_copy.h"

struct walk {
    uint64_t depth; /* the bytes of stack that it crossed */
    size_t count;
    pp_code codes[PP_MAX_FRAMES]; /* innermost first; they end in PP_CODE_UNKNOWN_CALLERS if cut */
};

/* Of a sleeping thread, whose copy starts at its stack pointer. */
void walk_sleeper(struct walk *walk, struct stack_copy *stack, uint64_t pc, bool in_system_call);

/* Asks for what walk_sample() needs, as a sample's last fields; false on other processors. */
bool ask_for_stacks(struct perf_event_attr *event, uint32_t bytes);
/* `fields` are those. */
void walk_sample(struct walk *walk, struct code_map *map, const uint64_t *fields);

#endif
