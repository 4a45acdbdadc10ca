/* SPDX-License-Identifier: MIT */
#include "unsampled.h"

#include "extras.h"
#include "lib/kernel/clock.h"
#include "lib/kernel/cpu_timer.h"

/* The periods of `ns` in which it was neither off the CPU nor seen on it. */
static uint64_t periods_unseen(const struct pp_iteration *iteration, uint64_t ns, uint64_t period)
{
    const struct pp_extras *extras = iteration->attachment;
    uint64_t seen = extras ? pp_evidence_off_cpu(&extras->evidence) +
                                 ((uint64_t)extras->ticks + extras->kernel_samples) * period
                           : 0;
    return ns > seen && ns <= PP_LONGEST_NS ? (ns - seen) / period : 0;
}

void pp_unsampled_note_kernel(struct pp_thread *thread, const siginfo_t *info,
                              const ucontext_t *context)
{
    struct pp_sampler *sampler = thread->sampler;
    uint64_t faults = PP_LOAD(thread->causes.faults->data_head);
    bool has_faulted = faults != sampler->faults_seen;
    sampler->faults_seen = faults;
    if (!pp_recorder_is_inside(&thread->recorder) || !pp_comes_from_kernel(context, has_faulted))
        return;
    uint64_t now = pp_clock_ns();
    pp_extras_gather(thread);
    uint64_t period = sampler->period_ns;
    uint64_t since_last = (1 + (uint64_t)info->si_overrun) * PP_CPU_TIMER_NS / period;
    size_t count = 0;
    PP_FOR_EACH_OPEN (open, &thread->recorder) {
        uint64_t samples = PP_MIN(since_last, periods_unseen(open, now - open->start[0], period));
        struct pp_sample_tree *tree = samples ? pp_extras_samples(thread, open) : NULL;
        if (!tree)
            continue;
        if (!count && !pp_sampler_walk(sampler, context, &count))
            return;
        pp_sample_tree_add(tree, sampler->frames, count, sampler->unwinder.whole,
                           (struct pp_sample_leaf){PP_CODE_KERNEL, samples}, open->row->region);
        pp_thread_extras(thread, open)->kernel_samples += (uint32_t)samples;
    }
}

static uint64_t take_periods(uint64_t *owed_ns, uint64_t ns, uint64_t period)
{
    uint64_t periods = ns ? (*owed_ns + ns) / period : 0;
    *owed_ns += ns - periods * period;
    return periods;
}

void pp_unsampled_finish(struct pp_thread *thread, struct pp_iteration *iteration, uint64_t ns,
                         struct pp_call call)
{
    /* Ticks fall a little unevenly. */
    enum { BY_CHANCE = 2, SHARE_BY_CHANCE = 32 };
    static const struct pp_extras none;
    struct pp_sampler *sampler = thread->sampler;
    if (pp_session.ns_metric != 0 || !sampler->timer || ns == PP_NO_VALUE)
        return;
    const struct pp_extras *extras = iteration->attachment ? iteration->attachment : &none;
    /* Beside a few samples that came through, these leaves would get far too much. */
    if (extras->ticks > BY_CHANCE + 4 * (extras->samples ? extras->samples->nodes[0].total : 0))
        return;
    uint64_t period = sampler->period_ns;
    uint64_t unseen = periods_unseen(iteration, ns, period);
    if (unseen <= BY_CHANCE + extras->ticks / SHARE_BY_CHANCE)
        unseen = 0;
    /* What is of no known kind stays with the root, which was on the stack throughout. */
    struct pp_sample_leaf leaves[] = {
        {thread->causes.source == PP_CAUSES_NONE ? 0 : PP_CODE_KERNEL, unseen},
        {PP_CODE_BLOCKED, take_periods(&sampler->owed_ns[0], extras->evidence.blocked_ns, period)},
        {PP_CODE_PREEMPTED,
         take_periods(&sampler->owed_ns[1], extras->evidence.preempted_ns, period)},
        {0, extras->evidence.lost_ns / period},
    };
    for (size_t i = 0; i < PP_COUNT(leaves); i++) {
        struct pp_sample_tree *tree =
            leaves[i].samples ? pp_extras_samples(thread, iteration) : NULL;
        if (tree)
            pp_sample_tree_add_to_root(tree, leaves[i],
                                       thread->paths.callee ? thread->paths.callee : call.pc - 1,
                                       iteration->row->region);
    }
}
