/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Following the guest's calls, returns and jumps. */
#ifndef PP_SHADOW_STACK_H
#define PP_SHADOW_STACK_H

#include "guest.h"

/* Generated code calls these after the instruction, with the stack pointer and the raw primary
 * counter of that moment. */
void pp_on_call(struct pp_function *function, Addr resume, Addr sp, uint64_t raw);
void pp_on_indirect_call(Addr target, Addr resume, Addr sp, uint64_t raw);
void pp_on_jump(struct pp_function *function, Addr resume, Addr sp, uint64_t raw);
void pp_on_indirect_jump(Addr target, Addr resume, Addr sp, uint64_t raw);
void pp_on_return(Addr target, Addr sp, uint64_t raw);

struct pp_shadow_frame *pp_frame_push(struct pp_function *function, Addr resume, Addr sp);
/* Does all that entering the top frame's function entails. */
void pp_frame_start(void);
/* Only puts the top frame into the trees, as when a fiber is resumed. */
void pp_frame_show(void);
/* `returned` is false when the function was left in any other way. */
void pp_frame_pop(bool returned);

/* The id of the stack that leads to frame `depth`, under `innermost` unless that is 0. */
uint32_t pp_shadow_stack_id(uint32_t depth, pp_code innermost);
/* The same addresses may now mean other code, or the capture is a new one. */
void pp_shadow_stack_ids_forget(void);

#endif
