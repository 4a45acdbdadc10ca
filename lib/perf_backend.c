/* SPDX-License-Identifier: MIT */
/* Cycles and instructions from the kernel's generic events, which need no table of processors. */
#include "counting.h"
#include "format/warning.h"
#include "lib/counters/perf_events.h"
#include "vg_backend.h"

static unsigned all_events(void)
{
    return (1U << pp_perf_plan.count) - 1;
}

static void start_thread(struct pp_counters *counters)
{
    int error = pp_perf_groups_open(&counters->perf);
    counters->running = !error;
    if (error)
        pp_warn(PP_WARNING_COUNTER,
                "perf_event cannot start on a thread (%s); its iterations are counted as lost but "
                "for their time, and the other threads go on measuring %s.",
                pp_perf_refusal(error), pp_session_primary_metric());
}

static void stop_thread(struct pp_counters *counters)
{
    pp_perf_groups_close(&counters->perf);
    counters->running = false;
}

static PP_NOINLINE void reopen(struct pp_counters *counters)
{
    pp_host_lock();
    pp_warn(PP_WARNING_COUNTER,
            "perf_event's counters could not be read, as when the program closes them; the "
            "iterations then open are counted as lost but for their time, and %s is measured "
            "afresh.",
            pp_session_primary_metric());
    stop_thread(counters);
    if (pp_backend_may_restart())
        start_thread(counters);
    pp_host_unlock();
}

PP_INLINE uint32_t read_counters(struct pp_counters *counters, uint64_t *totals, enum pp_edge edge)
{
    /* The clock goes inside, since its read is the cheaper one. */
    if (edge == PP_CLOSING)
        totals[pp_perf_plan.count] = pp_clock_ns();
    enum pp_perf_outcome outcome = pp_perf_groups_read_directly(&counters->perf, totals)
                                       ? PP_PERF_WHOLE
                                       : pp_perf_groups_read(&counters->perf, totals);
    if (PP_UNLIKELY(outcome == PP_PERF_UNREADABLE)) {
        if (counters->running)
            reopen(counters);
        for (unsigned i = 0; i < pp_perf_plan.count; i++)
            totals[i] = 0;
    }
    if (edge == PP_OPENING)
        totals[pp_perf_plan.count] = pp_clock_ns();
    return outcome == PP_PERF_WHOLE ? 0 : all_events();
}

static uint32_t implausible(const uint64_t *values)
{
    return pp_counting_implausible(values, pp_perf_plan.count, all_events());
}

static uint32_t begin(struct pp_thread *thread, uint32_t region, struct pp_call call,
                      uintptr_t place)
{
    return pp_counting_begin(thread, region, call, place, read_counters, pp_perf_plan.count);
}

static uint64_t end(struct pp_thread *thread, uint32_t region, struct pp_call call, uintptr_t place)
{
    return pp_counting_end(thread, region, call, place, read_counters, pp_perf_plan.count,
                           all_events());
}

const struct pp_backend *pp_perf_backend(char reason[PP_REASON_SIZE])
{
    static const struct pp_backend backend = {
        .name = "perf",
        .start_thread = start_thread,
        .stop_thread = stop_thread,
        .read = read_counters,
        .implausible = implausible,
        .begin = begin,
        .end = end,
    };
    if (!pp_perf_choose_events(reason))
        return NULL;
    /* Valgrind does not know the instruction. */
    pp_perf_plan.may_read_directly = !pp_vg_is_running();
    for (unsigned i = 0; i < pp_perf_plan.count; i++)
        pp_session_add_metric(pp_event_aliases[pp_perf_plan.events[i]].metric);
    pp_clock_start();
    pp_session_add_metric("ns");
    pp_perf_warn_of_events();
    static struct pp_counters counters;
    if (pp_perf_groups_open(&counters.perf) == 0) {
        pp_backend_calibrate(&backend, &counters, all_events());
        stop_thread(&counters);
    }
    return &backend;
}
