/* SPDX-License-Identifier: MIT */
/* perf_event for the calling thread's user code, which needs no privilege. */
#ifndef PP_PERF_H
#define PP_PERF_H

#include <linux/perf_event.h>

#include "base/compiler.h"

/* A descriptor, or a negative errno. Under the lock. */
int pp_perf_open(struct perf_event_attr *event);
int pp_perf_open_in_group(struct perf_event_attr *event, int leader);
/* Whether the kernel grants that event: 0 or a negative errno. */
int pp_perf_probe(uint32_t type, uint64_t config);
/* Maps the event and closes `fd`: the mapping keeps it alive, out of reach of a daemon that closes
 * every descriptor. Returns 0 or a negative errno. */
int pp_perf_map(int fd, size_t data_pages, const struct perf_event_mmap_page **page);
void pp_perf_unmap(const struct perf_event_mmap_page *page, size_t data_pages);
/* Why the kernel refused, and what mends it. */
const char *pp_perf_refusal(int error);

#endif
