/* SPDX-License-Identifier: MIT */
/* The timer counts only user time, so it never interrupts a system call. */
#include "sampler.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/process.h"
#include "format/warning.h"
#include "lib/host/lock.h"
#include "lib/kernel/cpu_timer.h"
#include "lib/stacks/loaded_files.h"
#include "lib/unwind/detours.h"
#include "recorder/capture/incidents.h"
#include "recorder/capture/session.h"
#include "reentry.h"

enum { RING_PAGES = 1 };

/* Both are ignored by default, so one that arrives after a reset or an exec harms nobody. Neither
 * queues up, as a real-time signal would in a thread that blocks it. */
static const int candidates[] = {SIGURG, SIGWINCH};

static struct sigaction ours;
static uint32_t rate;

static int open_timer(void)
{
    return pp_perf_open(&(struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                                  .config = PERF_COUNT_SW_TASK_CLOCK,
                                                  .sample_period = 1000000000 / rate});
}

static void warn(const char *reason)
{
    pp_warn(PP_WARNING_NO_SAMPLES,
            "PEAKPROF_SAMPLE_HZ: cannot sample (%s); %s is measured without trees.", reason,
            pp_session_primary_metric());
}

static bool is_ours(int number)
{
    struct sigaction present;
    return sigaction(number, NULL, &present) == 0 && present.sa_sigaction == ours.sa_sigaction;
}

/* One that is ours or nobody's, and that `may_be_blocked` or is not; else 0. */
static int take_signal(bool may_be_blocked)
{
    for (size_t i = 0; i < PP_COUNT(candidates); i++) {
        struct sigaction present;
        if ((may_be_blocked || !pp_host_thread_blocks(candidates[i])) &&
            sigaction(candidates[i], NULL, &present) == 0 &&
            (present.sa_sigaction == ours.sa_sigaction || present.sa_handler == SIG_DFL) &&
            sigaction(candidates[i], &ours, NULL) == 0)
            return candidates[i];
    }
    warn(may_be_blocked ? "the program handles or ignores both SIGURG and SIGWINCH"
                        : "a thread blocks, handles or ignores both SIGURG and SIGWINCH");
    return 0;
}

bool pp_samplers_start(uint32_t hz, void (*handler)(int, siginfo_t *, void *))
{
    if (pp_signals_are_deferred()) {
        warn("ThreadSanitizer holds signals back, so a sample would show the wrong stack");
        return false;
    }
    rate = hz;
    int fd = open_timer();
    if (fd < 0) {
        warn(pp_perf_refusal(fd));
        return false;
    }
    close(fd);
    ours = (struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigfillset(&ours.sa_mask);
    return take_signal(true) != 0;
}

void pp_samplers_stop(void)
{
    for (size_t i = 0; rate && i < PP_COUNT(candidates); i++)
        if (is_ours(candidates[i]))
            sigaction(candidates[i], &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    rate = 0;
}

static void start_timer(struct pp_sampler *sampler, int number)
{
    sampler->signal = number;
    sampler->ticks_seen = 0;
    if (!number)
        return;
    int fd = open_timer();
    if (fd >= 0) {
        fcntl(fd, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, (pid_t)pp_thread_id()});
        fcntl(fd, F_SETSIG, number);
        fcntl(fd, F_SETFL, O_ASYNC);
    }
    int error = pp_perf_map(fd, RING_PAGES, &sampler->timer);
    if (error)
        warn(pp_perf_refusal(error));
    sampler->cpu_timer =
        !error && pp_session.ns_metric == 0 ? pp_cpu_timer_start(number, sampler) : PP_NO_CPU_TIMER;
    pp_sampler_note_signal(sampler);
}

void pp_sampler_start(struct pp_sampler *sampler)
{
    sampler->timer = NULL;
    sampler->period_ns = 1000000000 / PP_MAX(rate, 1U);
    sampler->ticks_taken = 0;
    sampler->unwinder.known = &sampler->known_rules;
    sampler->free_trees = NULL;
    for (size_t i = 0; i < PP_SAMPLED_LEVELS; i++) {
        sampler->trees[i].next_free = sampler->free_trees;
        sampler->free_trees = &sampler->trees[i];
    }
    pp_modules_add_program_and_libc();
    start_timer(sampler, rate ? take_signal(false) : 0);
}

void pp_sampler_stop(struct pp_sampler *sampler)
{
    if (!sampler->timer)
        return;
    /* The next ring starts at 0, and these ticks are still to be taken. */
    sampler->ticks_taken -= PP_LOAD(sampler->timer->data_head);
    pp_cpu_timer_stop(sampler->cpu_timer);
    pp_perf_unmap(sampler->timer, RING_PAGES);
    sampler->timer = NULL;
}

void pp_sampler_check(struct pp_sampler *sampler, const struct pp_region *region)
{
    /* The last tick's signal may still be on its way. */
    enum { TICK = sizeof(struct perf_event_header) };
    if (!sampler->timer ||
        (int64_t)(PP_LOAD(sampler->timer->data_head) - PP_LOAD(sampler->ticks_seen)) <= TICK)
        return;
    pp_host_lock();
    if (region)
        pp_incident(PP_SAMPLES_MISSED, region);
    int number = rate ? take_signal(false) : 0;
    /* A thread that has only blocked it may well unblock it again. */
    if (number != sampler->signal && (number || !is_ours(sampler->signal))) {
        pp_sampler_stop(sampler);
        start_timer(sampler, number);
    }
    pp_sampler_note_signal(sampler);
    pp_host_unlock();
}

bool pp_sampler_walk(struct pp_sampler *sampler, const ucontext_t *context, size_t *count)
{
    *count = pp_unwind(&sampler->unwinder, &context->uc_mcontext, sampler->frames,
                       PP_COUNT(sampler->frames));
#ifdef __x86_64__
    if (pp_is_thunk((uintptr_t)context->uc_mcontext.gregs[REG_RIP]))
        return false;
#endif
    for (size_t i = 0; i < *count; i++)
        if (pp_is_trampoline(sampler->frames[i].pc))
            return false;
    /* A bare address would split its path from the named one, so the stack stops before it. */
    for (size_t i = 0; i < *count; i++) {
        if (!pp_module_can_be_named(pp_frame_place(&sampler->frames[i]))) {
            *count = i;
            sampler->unwinder.whole = false;
        }
    }
    return true;
}
