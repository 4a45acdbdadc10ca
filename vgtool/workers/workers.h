/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Other threads' work in an iteration, as PEAKPROF_THREADS asks. */
#ifndef PP_WORKERS_H
#define PP_WORKERS_H

#include "vgtool/core/core.h"

/* What a function of the C library does, that may need no system call. */
enum pp_hand_over { PP_NO_HAND_OVER, PP_JOINS_THREAD, PP_POSTS_SEMAPHORE, PP_TAKES_SEMAPHORE };

void pp_workers_start(void);
/* `parent` is the running thread, unless this is the first. */
void pp_workers_add_thread(ThreadId parent, ThreadId child);
/* In the child of a fork, while the other threads are still known. */
void pp_workers_forget(void);

/* The rest are of the running thread. */
void pp_workers_exit_thread(void);
void pp_workers_before_syscall(UInt number, const UWord *arguments);
void pp_workers_after_syscall(UInt number, const UWord *arguments, SysRes result);
void pp_workers_start_code(void);
/* Other threads may run before it returns. */
void pp_workers_stop_code(void);

void pp_workers_before_begin(void);
void pp_workers_before_end(void);
void pp_workers_after_end(void);
/* After each call on a job. */
void pp_workers_note_job(void);

/* It has a team, or is in one. */
bool pp_workers_are_involved(void);
void pp_workers_on_failed_look(bool takes_lock);
void pp_workers_on_spin_end(bool succeeded);
/* It has waited in one of the loops of spins/polls.h or clocks.h; or it sleeps or yields in a poll.
 */
void pp_workers_on_busy_wait(void);
void pp_workers_on_resting_poll(void);
/* Generated code calls these. */
void pp_workers_on_pause(Addr sp);
/* `object` is the first argument of a function of that enum pp_hand_over. */
void pp_workers_on_hand_over(UWord kind, Addr object);

#endif
