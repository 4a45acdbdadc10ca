/* SPDX-License-Identifier: MIT */
/* Call stacks, each stored once. Callers hold the lock. */
#ifndef PP_STACKS_H
#define PP_STACKS_H

#include "format/format.h"

/* The id of the stack's section, or 0. */
uint32_t pp_stack_id(const pp_code *frames, size_t count);
void pp_stacks_forget(void);

#endif
