/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Pipelines: a thread that one iteration woke leaves its answer after that has ended, and a later
 * one takes it, with no need to wait. The work is in neither, so the later one is not exact. */
#ifndef PP_ANSWERS_H
#define PP_ANSWERS_H

#include "actors.h"

/* These are of the running thread, which is about to do it. */
void pp_answer_post(Addr semaphore);
void pp_answer_wait(Addr semaphore);
void pp_answer_write(Int fd);
/* `is_ready`: it will not have to wait. */
void pp_answer_read(Int fd, bool is_ready);
void pp_answer_exit(void);
void pp_answer_join(Addr thread_pointer);

/* A new thread has that pointer. */
void pp_answer_forget_thread(Addr thread_pointer);

#endif
