/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Control flow that moves the stack pointer by itself: longjmp, exceptions, fibers, signals. */
#ifndef PP_STACK_SWITCH_H
#define PP_STACK_SWITCH_H

#include "guest.h"

/* The guest has gone to `target`, and `sp` is not that of the top frame. */
void pp_stack_switch(Addr target, Addr sp);
void pp_boundary_end(const struct pp_shadow_frame *boundary);

void pp_signal_deliver(void);
/* The handler is known only once the core has set the registers up. */
void pp_signal_enter_handler(void);
void pp_signal_return(void);

/* After a stretch with no instrumentation. */
void pp_shadow_stack_rebuild(void);

#endif
