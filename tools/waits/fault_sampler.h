/* SPDX-License-Identifier: MIT */
/* The stacks of some of a thread's page faults. */
#ifndef WAITS_FAULT_SAMPLER_H
#define WAITS_FAULT_SAMPLER_H

#include "perf_ring.h"
#include "target.h"

struct fault_sampler {
    struct perf_ring ring;
    uint64_t counted; /* the faults that samples have stood for, or that were given up */
};

void fault_sampler_open(struct fault_sampler *sampler, pid_t tid);
/* Adds the new samples to the ledger, with `flags`. Walks only one in `thinning`. */
void fault_sampler_collect(struct fault_sampler *sampler, struct target *target, pid_t tid,
                           unsigned flags, unsigned thinning);

#endif
