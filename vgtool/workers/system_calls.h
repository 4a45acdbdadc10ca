/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The system calls by which threads wait for one another, and wake one another. */
#ifndef PP_SYSTEM_CALLS_H
#define PP_SYSTEM_CALLS_H

#include "actors.h"

/* All are of the running thread. */
void pp_actor_before_syscall(UInt number, const UWord *arguments);
void pp_actor_after_syscall(UInt number, const UWord *arguments, SysRes result);
void pp_actor_wake(Addr futex, UInt most);

#endif
