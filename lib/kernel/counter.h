/* SPDX-License-Identifier: MIT */
/* A perf event that counts, and whose descriptor the program may close at any time. */
#ifndef PP_COUNTER_H
#define PP_COUNTER_H

#include "perf.h"

/* A daemon that closes everything and opens its own files then gives us EBADF, and not its data. */
enum { PP_DESCRIPTOR_FLOOR = 256 };

struct pp_counter {
    uint64_t id; /* 0 unless it is open */
    int fd;
    const volatile struct perf_event_mmap_page *page; /* NULL unless user space may read it */
};

/* Whether there are descriptors enough to stay above the floor. */
bool pp_descriptors_are_plenty(void);
/* 0 or a negative errno. `leader` may be NULL. Under the lock. */
int pp_counter_open(struct pp_counter *counter, struct perf_event_attr *event,
                    const struct pp_counter *leader);
/* Sets `page` if the kernel allows. */
void pp_counter_map(struct pp_counter *counter);
void pp_counter_close(struct pp_counter *counter);
/* No cancellation point. False unless it gave exactly `count` words. */
bool pp_counter_read(const struct pp_counter *counter, uint64_t *words, size_t count);

#endif
