/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The system calls by which threads wait for one another, and wake one another. */
#ifndef PP_SYSTEM_CALLS_H
#define PP_SYSTEM_CALLS_H

#include "peers.h"

/* All are of the running thread. */
void pp_peer_before_syscall(UInt number, const UWord *arguments);
void pp_peer_after_syscall(UInt number, const UWord *arguments, SysRes result);
void pp_peer_wake(Addr futex, UInt most);

#endif
