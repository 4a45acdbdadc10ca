/* SPDX-License-Identifier: MIT */
/* The thread that a futex waits for, and what that one does meanwhile. */
#ifndef WAITS_HOLDER_H
#define WAITS_HOLDER_H

#include "perf_ring.h"
#include "target.h"

struct holder_search {
    unsigned kind; /* PP_WAIT_FOR_MUTEX or PP_WAIT_FOR_THREAD; 0 if there is no search */
    struct system_call call;
    GArray *votes;
    /* A holder that runs gives its stack a moment later. */
    struct perf_ring sampler;
    pid_t sampled;
    uint64_t sample_weight;
};

/* `search` is zeroed. It stays so unless `call` surely waits for another thread. */
void holder_search_begin(struct holder_search *search, const struct target *target,
                         const struct system_call *call);
/* While the thread still waits. `weight` is the time that this look stands for. */
void holder_search_look(struct holder_search *search, struct target *target, uint64_t weight);
/* Likewise, at every tick. */
void holder_search_collect(struct holder_search *search, struct target *target);
/* Gives `wait` what was seen most, and zeroes the search. */
void holder_search_end(struct holder_search *search, struct wait *wait);

#endif
