/* SPDX-License-Identifier: MIT */
/* PEAKPROF_SAMPLE_HZ: a signal at intervals of a thread's own user time. Callers hold the lock. */
#ifndef PP_SAMPLER_H
#define PP_SAMPLER_H

#include "perf.h"
#include "sample_tree.h"

enum { PP_SAMPLED_LEVELS = 8 };

struct pp_sampler {
    const struct perf_event_mmap_page *timer;
    struct pp_sample_tree *free_trees;
    struct pp_sample_tree trees[PP_SAMPLED_LEVELS];
    struct pp_frame frames[PP_MAX_TREE_DEPTH];
};

/* Reads the setting and takes a signal; the rate in use, or 0. */
uint32_t pp_sampling_start(void);
void pp_sampling_stop(void);

void pp_sampler_start(struct pp_sampler *sampler, uint32_t hz);
void pp_sampler_stop(struct pp_sampler *sampler);

#endif
