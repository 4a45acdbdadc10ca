/* SPDX-License-Identifier: MIT */
/* The timer counts only user time, so it never interrupts a system call. */
#include "sampler.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "base/message.h"
#include "settings/settings.h"
#include "thread.h"

enum { MAX_HZ = 20000 };

static int sample_signal;

static void take_sample(struct pp_thread *thread, uintptr_t signal_frame)
{
    struct pp_sampler *sampler = thread->sampler;
    const struct pp_frame *frames = sampler->frames;
    size_t count = pp_unwind_anywhere(sampler->frames, PP_COUNT(sampler->frames));
    for (; count && frames->sp <= signal_frame; count--)
        frames++;
    struct pp_recorder *recorder = &thread->recorder;
    for (struct pp_iteration *open = recorder->top; open > recorder->open; open--) {
        struct pp_extras *extras = pp_thread_extras(thread, open);
        if (!extras->samples && (extras->samples = sampler->free_trees)) {
            sampler->free_trees = extras->samples->next_free;
            pp_sample_tree_clear(extras->samples);
        }
        if (extras->samples)
            pp_sample_tree_add(extras->samples, frames, count);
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
    if (pp_recorder_depth(&thread->recorder))
        take_sample(thread, (uintptr_t)context);
    errno = saved;
    pp_thread_leave(thread);
}

static int open_timer(uint32_t hz)
{
    return pp_perf_open(&(struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                                  .config = PERF_COUNT_SW_TASK_CLOCK,
                                                  .sample_period = 1000000000 / hz});
}

static void warn_of_refusal(const char *reason)
{
    pp_warn("PEAKPROF_SAMPLE_HZ: cannot sample (%s); %s is measured without trees.", reason,
            pp_session.description.metrics[0]);
}

uint32_t pp_sampling_start(void)
{
    /* Neither queues up, as a real-time signal would in a thread that blocks it. */
    static const int candidates[] = {SIGURG, SIGSTKFLT};
    uint32_t hz = (uint32_t)pp_setting_count("PEAKPROF_SAMPLE_HZ", 0, 0, MAX_HZ);
    if (hz == 0)
        return 0;
    int fd = open_timer(hz);
    if (fd < 0) {
        warn_of_refusal(pp_perf_refusal(fd));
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
            sample_signal = candidates[i];
            return hz;
        }
    }
    warn_of_refusal("the program handles both SIGURG and SIGSTKFLT");
    pp_fall_back();
    return 0;
}

/* Other threads' timers go on, and only SIGURG is ignored by default. */
void pp_sampling_stop(void)
{
    struct sigaction present;
    if (sample_signal && sigaction(sample_signal, NULL, &present) == 0 &&
        present.sa_sigaction == on_signal)
        sigaction(sample_signal,
                  &(struct sigaction){.sa_handler = sample_signal == SIGURG ? SIG_DFL : SIG_IGN},
                  NULL);
}

void pp_sampler_start(struct pp_sampler *sampler, uint32_t hz)
{
    sampler->timer = NULL;
    sampler->free_trees = NULL;
    for (size_t i = 0; i < PP_SAMPLED_LEVELS; i++) {
        sampler->trees[i].next_free = sampler->free_trees;
        sampler->free_trees = &sampler->trees[i];
    }
    if (pp_host_thread_blocks(sample_signal)) {
        warn_of_refusal(sample_signal == SIGURG ? "a thread blocks SIGURG"
                                                : "a thread blocks SIGSTKFLT");
        return;
    }
    int fd = open_timer(hz);
    if (fd >= 0) {
        fcntl(fd, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, gettid()});
        fcntl(fd, F_SETSIG, sample_signal);
        fcntl(fd, F_SETFL, O_ASYNC);
    }
    int error = pp_perf_map(fd, 0, &sampler->timer);
    if (error)
        warn_of_refusal(pp_perf_refusal(error));
}

void pp_sampler_stop(struct pp_sampler *sampler)
{
    if (sampler->timer)
        pp_perf_unmap(sampler->timer, 0);
    sampler->timer = NULL;
}
