/* SPDX-License-Identifier: MIT */
#include "cores.h"

#include <sched.h>
#include <stdbool.h>
#include <string.h>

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
    sched_setscheduler(0, policy, &(struct sched_param){0});
}

void cores_avoid(pid_t tid)
{
    cpu_set_t its;
    cpu_set_t ours;
    if (!is_pinned(tid, &its) || sched_getaffinity(0, sizeof(ours), &ours) != 0)
        return;
    CPU_AND(&its, &its, &ours);
    CPU_XOR(&ours, &ours, &its);
    if (CPU_COUNT(&its) && CPU_COUNT(&ours))
        sched_setaffinity(0, sizeof(ours), &ours);
}
