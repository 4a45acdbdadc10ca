/* SPDX-License-Identifier: MIT */
#include "sampling.h"

#include <errno.h>
#include <signal.h>

#include "extras.h"
#include "lib/host/mode.h"
#include "lib/kernel/real_clock.h"
#include "settings/settings.h"
#include "unsampled.h"

static void take_sample(struct pp_thread *thread, const ucontext_t *context)
{
    struct pp_sampler *sampler = thread->sampler;
    size_t count;
    if (!pp_sampler_walk(sampler, context, &count))
        return;
    PP_FOR_EACH_OPEN (open, &thread->recorder) {
        struct pp_sample_tree *tree = pp_extras_samples(thread, open);
        if (tree)
            pp_sample_tree_add(tree, sampler->frames, count, sampler->unwinder.whole,
                               (struct pp_sample_leaf){PP_CODE_SAMPLED_AT, 1}, open->row->region);
    }
}

/* A deep stack can take a whole period to walk. The tick that fell due meanwhile is one of our own
 * time, and to sample it too would leave the program none. */
static bool has_run_since_last(const struct pp_sampler *sampler)
{
    return pp_real_clock_ns(CLOCK_MONOTONIC) - sampler->last_ended >= sampler->period_ns / 2;
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)number;
    struct pp_thread *thread = pp_this_thread;
    if (!thread || !thread->sampler || thread->state == PP_THREAD_FORKED)
        return;
    bool is_cpu_timer = info->si_code == SI_TIMER && info->si_value.sival_ptr == thread->sampler;
    if (info->si_code != POLL_IN && !is_cpu_timer)
        return;
    /* Also for the CPU timer: a tick's signal is lost while that one's is pending. */
    pp_sampler_note_signal(thread->sampler);
    if (thread->pauses || !pp_thread_try_enter(thread))
        return;
    int saved = errno;
    if (is_cpu_timer) {
        pp_unsampled_note_kernel(thread, info, context);
    } else if (pp_recorder_is_inside(&thread->recorder) && has_run_since_last(thread->sampler)) {
        take_sample(thread, context);
        thread->sampler->last_ended = pp_real_clock_ns(CLOCK_MONOTONIC);
    }
    errno = saved;
    pp_thread_leave(thread);
}

uint32_t pp_sampling_start(void)
{
    uint32_t hz = (uint32_t)pp_setting_count(PP_SETTING_SAMPLE_HZ);
    if (hz == 0 || pp_samplers_start(hz, on_signal))
        return hz;
    pp_fall_back();
    return 0;
}
