/* SPDX-License-Identifier: MIT */
#include "cores.h"

#include <sched.h>
#include <stdbool.h>
#include <string.h>

/* Those that we may use. */
static cpu_set_t allowed;

static bool is_pinned(pid_t tid, cpu_set_t *cores)
{
    return sched_getaffinity(tid, sizeof(*cores), cores) == 0 && CPU_COUNT(cores) == 1;
}

void cores_step_aside(void)
{
    cpu_set_t cores;
    cpu_set_t all;
    int policy = SCHED_OTHER;
    if (is_pinned(0, &cores)) {
        memset(&all, 0xff, sizeof(all));
        CPU_XOR(&cores, &cores, &all);
        /* On the only core, a wake-up of ours must not take it from the program. */
        if (sched_setaffinity(0, sizeof(cores), &cores) != 0)
            policy = SCHED_BATCH;
    }
    sched_getaffinity(0, sizeof(allowed), &allowed);
    sched_setscheduler(0, policy, &(struct sched_param){0});
}

/* False if that leaves none. */
static bool take_all_but(const cpu_set_t *unwanted, cpu_set_t *rest)
{
    CPU_AND(rest, &allowed, unwanted);
    CPU_XOR(rest, rest, &allowed);
    return CPU_COUNT(rest) && !CPU_EQUAL(rest, &allowed) &&
           sched_setaffinity(0, sizeof(*rest), rest) == 0;
}

void cores_avoid(pid_t tid)
{
    cpu_set_t its;
    cpu_set_t rest;
    if (is_pinned(tid, &its) && take_all_but(&its, &rest))
        allowed = rest;
}

void cores_leave(void)
{
    cpu_set_t here;
    cpu_set_t rest;
    CPU_ZERO(&here);
    CPU_SET((size_t)sched_getcpu(), &here);
    take_all_but(&here, &rest);
}

void cores_end_spin(pid_t tid, int core)
{
    cpu_set_t ours;
    cpu_set_t its;
    CPU_ZERO(&its);
    CPU_SET((size_t)core, &its);
    if (sched_getscheduler(tid) == SCHED_OTHER && sched_getaffinity(0, sizeof(ours), &ours) == 0 &&
        sched_setaffinity(0, sizeof(its), &its) == 0)
        sched_setaffinity(0, sizeof(ours), &ours);
}
