/* SPDX-License-Identifier: MIT */
/* A thread that seems to be inside a peakprof call may have jumped out of it long ago. */
#ifndef PP_REENTRY_H
#define PP_REENTRY_H

#include "lib/unwind/unwinder.h"

struct pp_stack_search {
    struct pp_unwinder unwinder;
    ucontext_t context;
    struct pp_frame frames[256];
};

/* ThreadSanitizer runs a handler later, as a plain call from one of its hooks. */
bool pp_signals_are_deferred(void);
/* Whether the stack shows that the call made with the stack pointer `sp` is gone. Takes no lock. */
bool pp_call_was_abandoned(struct pp_stack_search *search, uintptr_t sp);

#endif
