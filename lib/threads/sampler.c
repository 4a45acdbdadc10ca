/* SPDX-License-Identifier: MIT */
/* The timer counts only user time, so it never interrupts a system call. */
#include "sampler.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "format/warning.h"
#include "lib/host/lock.h"
#include "recorder/session.h"

int pp_sample_signal;

int pp_sampler_open_timer(uint32_t hz)
{
    return pp_perf_open(&(struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                                  .config = PERF_COUNT_SW_TASK_CLOCK,
                                                  .sample_period = 1000000000 / hz});
}

void pp_sampler_warn(const char *reason)
{
    pp_warn(PP_WARNING_NO_SAMPLES,
            "PEAKPROF_SAMPLE_HZ: cannot sample (%s); %s is measured without trees.", reason,
            pp_session_primary_metric());
}

void pp_sampler_start(struct pp_sampler *sampler, uint32_t hz)
{
    sampler->timer = NULL;
    sampler->free_trees = NULL;
    for (size_t i = 0; i < PP_SAMPLED_LEVELS; i++) {
        sampler->trees[i].next_free = sampler->free_trees;
        sampler->free_trees = &sampler->trees[i];
    }
    if (pp_host_thread_blocks(pp_sample_signal)) {
        pp_sampler_warn(pp_sample_signal == SIGURG ? "a thread blocks SIGURG"
                                                   : "a thread blocks SIGSTKFLT");
        return;
    }
    int fd = pp_sampler_open_timer(hz);
    if (fd >= 0) {
        fcntl(fd, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, gettid()});
        fcntl(fd, F_SETSIG, pp_sample_signal);
        fcntl(fd, F_SETFL, O_ASYNC);
    }
    int error = pp_perf_map(fd, 0, &sampler->timer);
    if (error)
        pp_sampler_warn(pp_perf_refusal(error));
}

void pp_sampler_stop(struct pp_sampler *sampler)
{
    if (sampler->timer)
        pp_perf_unmap(sampler->timer, 0);
    sampler->timer = NULL;
}
