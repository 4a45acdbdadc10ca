/* SPDX-License-Identifier: MIT */
/* A perf event on another process's thread, which sees only its user code and sends no signal. */
#ifndef WAITS_PERF_RING_H
#define WAITS_PERF_RING_H

#include <linux/perf_event.h>
#include <sys/types.h>

#include "tools/report/util/basics.h"

struct perf_ring {
    struct perf_event_mmap_page *page; /* NULL while it is closed */
    int fd;
};

/* Rings are locked memory, of which the program needs its share; so they may take only a part of
 * the limit, and a `luxury` only half of that. `bytes` is a power of two. */
bool perf_ring_open(struct perf_ring *ring, struct perf_event_attr event, pid_t tid, size_t bytes,
                    bool luxury);
void perf_ring_close(struct perf_ring *ring);
size_t perf_ring_unread(const struct perf_ring *ring);
/* Whether a record of that size may have found no room. */
bool perf_ring_is_full(const struct perf_ring *ring, size_t record_size);
/* Takes the next record, which lasts until the next call; NULL if there is none. */
const struct perf_event_header *perf_ring_next(struct perf_ring *ring);

#endif
