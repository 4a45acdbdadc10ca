/* SPDX-License-Identifier: MIT */
/* The library's one lock, beyond what base/host.h asks of it. */
#ifndef PP_LOCK_H
#define PP_LOCK_H

#include <signal.h>

#include "base/host.h"

#define PP_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

bool pp_host_try_lock(void);
bool pp_host_holds_lock(void);
/* For the holder. The loader runs constructors, which may mark regions, under a lock of its own; so
 * whoever needs the loader lets go of ours. Signals and cancellation stay off. */
void pp_host_without_lock(void (*action)(void *), void *argument);
/* Between these two, other threads keep away from the lock if they can, so that the child finds
 * nothing half done. To hold it instead could deadlock, as fork() goes on to take libc's locks. */
void pp_host_before_fork(void);
void pp_host_after_fork(void);
/* In the child. */
void pp_host_lock_forked(void);

/* With the lock held, this judges by the signals that were blocked when it was taken. */
bool pp_host_thread_blocks(int signal_number);

/* All but those of a fault, for which a blocked signal would kill. */
void pp_block_signals(sigset_t *before);

#endif
