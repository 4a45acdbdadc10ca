/* SPDX-License-Identifier: MIT */
/* One process of the run, from the first copy of its capture to its end. */
#ifndef WAITS_WATCHED_PROCESS_H
#define WAITS_WATCHED_PROCESS_H

#include "watched_thread.h"

struct watched_process {
    uint64_t id; /* its capture's `process_id` */
    struct target target;
    bool is_visible;
    GPtrArray *threads; /* by their records; NULL for one that is unused */
    uint64_t settled_at;
    uint64_t packed_at;
};

/* NULL if the capture at `part` is no running native process's. */
struct watched_process *watched_process_new(const char *part);
/* False once there is no more to see. `news` gets its waits, packed, when they should be saved. */
bool watched_process_tick(struct watched_process *process, struct effort *effort, GBytes **news);
/* Returns its waits, packed, or NULL if there are none. */
GBytes *watched_process_free(struct watched_process *process);

#endif
