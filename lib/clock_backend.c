/* SPDX-License-Identifier: MIT */
/* Elapsed time alone. The API has a still quicker way for a thread that is not sampled. */
#include "counting.h"

PP_INLINE uint32_t read_clock(struct pp_counters *counters, uint64_t *totals, enum pp_edge edge)
{
    (void)counters;
    (void)edge;
    totals[0] = pp_clock_ns();
    return 0;
}

static uint32_t begin(struct pp_thread *thread, uint32_t region, struct pp_call call,
                      uintptr_t place)
{
    return pp_counting_begin(thread, region, call, place, read_clock, 0);
}

static uint64_t end(struct pp_thread *thread, uint32_t region, struct pp_call call, uintptr_t place)
{
    return pp_counting_end(thread, region, call, place, read_clock, 0, 0);
}

const struct pp_backend *pp_clock_backend(void)
{
    static const struct pp_backend backend = {
        .name = "clock", .read = read_clock, .begin = begin, .end = end};
    pp_clock_start();
    pp_session_add_metric("ns");
    return &backend;
}
