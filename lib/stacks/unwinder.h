/* SPDX-License-Identifier: MIT */
/* Walking the calling thread's stack. */
#ifndef PP_UNWINDER_H
#define PP_UNWINDER_H

#include "base/compiler.h"

struct pp_frame {
    uintptr_t pc; /* where it resumes */
    uintptr_t sp;
    uintptr_t function; /* its start; only from pp_unwind_anywhere */
};

/* Before the lock is taken, since it needs the loader's. */
void pp_unwinder_load(void);
/* Pays for the first walk, which is the slowest. Under the lock, as the next two are. */
void pp_unwinder_start(void);
void pp_unwinder_forked(void);
size_t pp_unwind(struct pp_frame *frames, size_t capacity);

/* Takes no lock and makes no system call, so it is safe whatever a signal has interrupted. */
size_t pp_unwind_anywhere(struct pp_frame *frames, size_t capacity);

#endif
