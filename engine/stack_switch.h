/* SPDX-License-Identifier: MIT */
/* Control flow that does not follow the calls: longjmp, exceptions, fibers, the end of a signal.
 * arch/ has one implementation that goes by the stack pointer, and one that goes by address. */
#ifndef PP_STACK_SWITCH_H
#define PP_STACK_SWITCH_H

#include "thread.h"

/* The depth of the outermost frame that this return ends, or 0 if it is no plain return. */
uint32_t pp_frame_ended_by_return(const struct pp_guest_thread *thread, pp_address target,
                                  pp_address sp);
/* The guest has gone to `target` by neither a call nor a plain return. */
void pp_stack_switch(struct pp_guest_thread *thread, pp_address target, pp_address sp);
/* The innermost signal is over, and the guest goes on at `target`. */
void pp_signal_return(struct pp_guest_thread *thread, pp_address target);

#endif
