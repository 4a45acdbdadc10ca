/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Polls: loops that leave only when memory changes that they do not write, but are no spin-waits,
 * since they count, back off or sleep. Their cost follows the scheduler.
 *
 * One thread runs at a time, so a poll that has to wait is still there when its time slice ends or
 * it sleeps. Only then is the code looked at, and none is added to it.
 *
 * A loop that may also give up, or makes its test in a call, stands on trial once that memory has
 * changed: it has waited only if it then leaves at once. */
#ifndef PP_POLLS_H
#define PP_POLLS_H

#include "vgtool/core/core.h"

/* These are of the running thread. It has left generated code; notes what its poll looks at. */
void pp_polls_stop_code(void);
/* If another thread has changed that since, it has waited. */
void pp_polls_start_code(void);
void pp_polls_before_syscall(UInt number);
/* It has left a loop that was on trial. */
void pp_polls_note_leaving(void);

#endif
