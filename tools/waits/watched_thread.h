/* SPDX-License-Identifier: MIT */
/* Follows one measuring thread off the CPU and back. Its ring of switches tells when, exactly and
 * with no system call; where there is none, /proc is polled. */
#ifndef WAITS_WATCHED_THREAD_H
#define WAITS_WATCHED_THREAD_H

#include "target.h"

enum { MOST_THINNING = 256 };

/* What keeps the watcher's price down. Times are those of the present round. */
struct effort {
    uint64_t spent;    /* ns on threads that were not overdue */
    unsigned thinning; /* of their waits, one in this many gets a look */
    unsigned draws;
    bool displaced;    /* a thread lost its core just as we woke up */
    uint64_t searched; /* ns on rivals, that earlier rounds have not paid for */
};

/* `record` is its index among the view's threads. */
struct watched_thread *watched_thread_new(struct target *target, guint record, pid_t tid);
pid_t watched_thread_id(const struct watched_thread *thread);
/* `tick` is about now. */
void watched_thread_tick(struct watched_thread *thread, struct effort *effort, uint64_t tick);
/* Puts a wait that has ended into the ledger, with no new look. */
void watched_thread_catch_up(struct watched_thread *thread);
/* A wait that goes on ends here. */
void watched_thread_free(struct watched_thread *thread);

#endif
