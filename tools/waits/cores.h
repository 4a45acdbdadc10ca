/* SPDX-License-Identifier: MIT */
/* Keeps the calling thread out of the program's way. */
#ifndef WAITS_CORES_H
#define WAITS_CORES_H

#include <sys/types.h>

/* Gives up real-time priority, and the core that peakprof-run is pinned to. */
void cores_step_aside(void);
/* Leaves the core to which `tid` is pinned, if it is and there is another. There we would disturb
 * it, and be kept waiting by the very rival that we are to see. */
void cores_avoid(pid_t tid);
/* We have woken up on the program's core: from now on, any other. */
void cores_leave(void);
/* For a thread that is marked as asleep and yet on `core`. While the holder of a
 * priority-inheriting mutex runs, the kernel lets a waiter spin, and /proc shows nothing of it; it
 * goes to sleep once another thread has wanted its core. A real-time one would never make way. */
void cores_end_spin(pid_t tid, int core);

#endif
