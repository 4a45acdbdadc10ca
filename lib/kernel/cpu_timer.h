/* SPDX-License-Identifier: MIT */
/* A timer on the calling thread's CPU time. Its signal comes on the way back to user code, and so
 * shows which call the kernel was busy with. */
#ifndef PP_CPU_TIMER_H
#define PP_CPU_TIMER_H

#include <signal.h>

#include "base/compiler.h"

enum { PP_NO_CPU_TIMER = -1, PP_CPU_TIMER_NS = 1000000 };

/* The signal's value is `mark`. PP_NO_CPU_TIMER where it could interrupt a system call, or a
 * seccomp filter might kill for it. */
int pp_cpu_timer_start(int signal, void *mark);
void pp_cpu_timer_stop(int timer);
/* Whether the signal has come right after a system call, or, with `has_faulted`, a page fault. */
bool pp_comes_from_kernel(const ucontext_t *context, bool has_faulted);

#endif
