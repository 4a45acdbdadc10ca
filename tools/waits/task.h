/* SPDX-License-Identifier: MIT */
/* What /proc says of another process's thread. Nothing here stops or signals it. */
#ifndef WAITS_TASK_H
#define WAITS_TASK_H

#include <sys/types.h>

#include "tools/report/util/basics.h"

struct task {
    pid_t pid;
    pid_t tid;
    int call_file; /* these two are opened at their first use */
    int schedule_file;
};

struct system_call {
    long number; /* negative outside any, as in a page fault */
    uint64_t arguments[6];
    uint64_t sp;
    uint64_t pc;
};

struct schedule {
    uint64_t run_ns;    /* lags by up to a scheduler tick while it runs */
    uint64_t queued_ns; /* grows only when it gets a core */
    uint64_t turns;
};

struct task_status {
    char state;
    int core;
    uint64_t kernel_ns; /* in steps of 10 ms */
};

enum task_state { TASK_GONE, TASK_HIDDEN, TASK_RUNNABLE, TASK_ASLEEP };

static inline struct task task_of(pid_t pid, pid_t tid)
{
    return (struct task){pid, tid, -1, -1};
}

void task_close(struct task *task);
/* `call` is filled in for TASK_ASLEEP, and `errno` tells why it is TASK_HIDDEN. */
enum task_state task_look(struct task *task, struct system_call *call);
bool task_schedule(struct task *task, struct schedule *schedule);
/* Whether it is still in `call`, and has had no core since its schedule had `turns`. */
bool task_sleeps_on(struct task *task, const struct system_call *call, uint64_t turns);
/* Zeros if it cannot be read. */
struct task_status task_status(const struct task *task);
/* The core that it runs on or is queued for; negative if it is not runnable. */
int task_core(const struct task *task);
/* How many calls that read or write it has finished; UINT64_MAX if that is unknown. */
uint64_t task_transfers(const struct task *task);
bool task_exists(const struct task *task);
/* For g_free(); NULL unless it has one that differs from its program's. */
char *task_name(const struct task *task);

uint64_t monotonic_ns(void);

#endif
