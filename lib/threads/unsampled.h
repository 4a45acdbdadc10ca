/* SPDX-License-Identifier: MIT */
/* The time in which the sampler's timer cannot tick: in the kernel, blocked or preempted. A tree
 * shares out the whole of an elapsed time, so without these leaves its functions would get that
 * too. */
#ifndef PP_UNSAMPLED_H
#define PP_UNSAMPLED_H

#include "thread.h"

/* At a signal of the CPU timer, for an entered thread. */
void pp_unsampled_note_kernel(struct pp_thread *thread, const siginfo_t *info,
                              const ucontext_t *context);
/* Once its tree is finished: hangs all that has no place yet from the root. */
void pp_unsampled_finish(struct pp_thread *thread, struct pp_iteration *iteration, uint64_t ns,
                         struct pp_call call);

#endif
