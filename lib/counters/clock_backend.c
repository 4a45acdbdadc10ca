/* SPDX-License-Identifier: MIT */
#include "backend.h"
#include "lib/kernel/clock.h"
#include "recorder/session.h"

static uint32_t read_clock(struct pp_counters *counters, uint64_t *totals, enum pp_edge edge)
{
    (void)counters;
    (void)edge;
    totals[0] = pp_clock_ns();
    return 0;
}

const struct pp_backend *pp_clock_backend(void)
{
    static const struct pp_backend backend = {.name = "clock", .read = read_clock};
    pp_clock_start();
    pp_session_add_metric("ns");
    return &backend;
}
