/* SPDX-License-Identifier: MIT */
#include "sampling.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "extras.h"
#include "lib/host/mode.h"
#include "settings/settings.h"

static void take_sample(struct pp_thread *thread, uintptr_t signal_frame)
{
    struct pp_sampler *sampler = thread->sampler;
    const struct pp_frame *frames = sampler->frames;
    size_t count = pp_unwind_anywhere(sampler->frames, PP_COUNT(sampler->frames));
    for (; count && frames->sp <= signal_frame; count--)
        frames++;
    PP_FOR_EACH_OPEN (open, &thread->recorder) {
        struct pp_extras *extras = pp_thread_extras(thread, open);
        if (!extras->samples && (extras->samples = sampler->free_trees)) {
            sampler->free_trees = extras->samples->next_free;
            pp_sample_tree_clear(extras->samples);
        }
        if (extras->samples)
            pp_sample_tree_add(extras->samples, frames, count, open->row->region);
        else
            pp_incident(PP_SAMPLE_DROPPED, open->row->region);
    }
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)number;
    struct pp_thread *thread = pp_this_thread;
    if (info->si_code <= 0 || !thread || !thread->sampler || thread->pauses ||
        !pp_thread_try_enter(thread))
        return;
    int saved = errno;
    if (pp_recorder_is_inside(&thread->recorder))
        take_sample(thread, (uintptr_t)context);
    errno = saved;
    pp_thread_leave(thread);
}

uint32_t pp_sampling_start(void)
{
    /* Neither queues up, as a real-time signal would in a thread that blocks it. */
    static const int candidates[] = {SIGURG, SIGSTKFLT};
    uint32_t hz = (uint32_t)pp_setting_count(PP_SETTING_SAMPLE_HZ);
    if (hz == 0)
        return 0;
    int fd = pp_sampler_open_timer(hz);
    if (fd < 0) {
        pp_sampler_warn(pp_perf_refusal(fd));
        pp_fall_back();
        return 0;
    }
    close(fd);
    struct sigaction ours = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigfillset(&ours.sa_mask);
    for (size_t i = 0; i < PP_COUNT(candidates); i++) {
        struct sigaction present;
        if (sigaction(candidates[i], NULL, &present) == 0 && present.sa_handler == SIG_DFL &&
            sigaction(candidates[i], &ours, NULL) == 0) {
            pp_sample_signal = candidates[i];
            return hz;
        }
    }
    pp_sampler_warn("the program handles both SIGURG and SIGSTKFLT");
    pp_fall_back();
    return 0;
}

/* Other threads' timers go on, and only SIGURG is ignored by default. */
void pp_sampling_stop(void)
{
    struct sigaction present;
    if (pp_sample_signal && sigaction(pp_sample_signal, NULL, &present) == 0 &&
        present.sa_sigaction == on_signal)
        sigaction(pp_sample_signal,
                  &(struct sigaction){.sa_handler = pp_sample_signal == SIGURG ? SIG_DFL : SIG_IGN},
                  NULL);
}
