/* SPDX-License-Identifier: MIT */
/* A thread's timer and room for samples. Callers hold the lock. */
#ifndef PP_SAMPLER_H
#define PP_SAMPLER_H

#include "lib/kernel/perf.h"
#include "lib/stacks/sample_tree.h"

enum { PP_SAMPLED_LEVELS = 8 };

struct pp_sampler {
    const struct perf_event_mmap_page *timer;
    struct pp_sample_tree *free_trees;
    struct pp_sample_tree trees[PP_SAMPLED_LEVELS];
    struct pp_frame frames[PP_MAX_TREE_DEPTH];
};

extern PP_HIDDEN int pp_sample_signal;

/* A descriptor, or a negative errno. */
int pp_sampler_open_timer(uint32_t hz);
void pp_sampler_warn(const char *reason);

void pp_sampler_start(struct pp_sampler *sampler, uint32_t hz);
void pp_sampler_stop(struct pp_sampler *sampler);

#endif
