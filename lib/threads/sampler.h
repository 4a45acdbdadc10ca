/* SPDX-License-Identifier: MIT */
/* A thread's timer and room for samples. */
#ifndef PP_SAMPLER_H
#define PP_SAMPLER_H

#include <signal.h>

#include "lib/kernel/perf.h"
#include "lib/stacks/sample_tree.h"

enum { PP_SAMPLED_LEVELS = 8 };

struct pp_sampler {
    const struct perf_event_mmap_page *timer; /* or NULL */
    uint64_t period_ns;
    uint64_t last_ended;  /* ns: the taking of the last sample */
    uint64_t ticks_seen;  /* the place in its ring, at the last signal */
    uint64_t ticks_taken; /* the same, at the last pp_sampler_take_ticks() */
    uint64_t faults_seen; /* the place in the ring of faults, at the CPU timer's last signal */
    uint64_t owed_ns[2];  /* blocked and preempted time that has made no whole sample yet */
    int cpu_timer;        /* while there is a `timer` */
    int signal;
    struct pp_sample_tree *free_trees;
    struct pp_sample_tree trees[PP_SAMPLED_LEVELS];
    struct pp_sample_tree job_tree; /* in which those of a job are put together */
    uint64_t suspended_ns;          /* of jobs, too little for a sample as yet */
    struct pp_frame frames[PP_MAX_TREE_DEPTH];
    struct pp_unwinder unwinder;
    struct pp_known_rules known_rules;
};

/* These four need the lock. The first is false, after a warning, if nothing can be sampled. */
bool pp_samplers_start(uint32_t hz, void (*handler)(int, siginfo_t *, void *));
void pp_samplers_stop(void);
/* For a zeroed or stopped sampler, or one from before a fork. */
void pp_sampler_start(struct pp_sampler *sampler);
void pp_sampler_stop(struct pp_sampler *sampler);

PP_INLINE void pp_sampler_note_signal(struct pp_sampler *sampler)
{
    if (sampler->timer)
        PP_STORE(sampler->ticks_seen, PP_LOAD(sampler->timer->data_head));
}

PP_INLINE bool pp_sampler_has_ticked(const struct pp_sampler *sampler)
{
    return sampler && sampler->timer && PP_LOAD(sampler->timer->data_head) != sampler->ticks_taken;
}

/* How often the timer has ticked in user code since the last call. */
PP_INLINE uint32_t pp_sampler_take_ticks(struct pp_sampler *sampler)
{
    uint64_t before = sampler->ticks_taken;
    if (sampler->timer)
        sampler->ticks_taken = PP_LOAD(sampler->timer->data_head);
    return (uint32_t)((sampler->ticks_taken - before) / sizeof(struct perf_event_header));
}

/* Fills in `frames`, and their `count`. False if the thread is on its way into or out of a
 * hooked function, which is no time of the program's. */
bool pp_sampler_walk(struct pp_sampler *sampler, const ucontext_t *context, size_t *count);

/* The program may reset, take or block our signal at any time. If the timer has ticked in vain,
 * this finds another signal under the lock, and counts the loss against `region`. */
void pp_sampler_check(struct pp_sampler *sampler, const struct pp_region *region);

#endif
