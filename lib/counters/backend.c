/* SPDX-License-Identifier: MIT */
#include "backend.h"

#include "format/warning.h"
#include "recorder/capture/session.h"

const struct pp_backend *pp_backend;

void pp_backend_calibrate(const struct pp_backend *backend, struct pp_counters *counters,
                          unsigned metrics)
{
    enum { ATTEMPTS = 16 };
    bool first = true;
    for (int attempt = 0; metrics && attempt < ATTEMPTS; attempt++) {
        uint64_t before[PP_MAX_METRICS];
        uint64_t after[PP_MAX_METRICS];
        if (backend->read(counters, before, PP_OPENING) ||
            backend->read(counters, after, PP_CLOSING))
            continue;
        for (uint32_t i = 0; i < pp_session.metric_count; i++)
            if (metrics >> i & 1 &&
                (first || after[i] - before[i] < pp_session.metrics[i].read_cost))
                pp_session.metrics[i].read_cost = after[i] - before[i];
        first = false;
    }
}

void pp_backend_warn_of_primary_ns(void)
{
    pp_warn(PP_WARNING_SETTING,
            "PEAKPROF_EVENTS: ns cannot be primary beside events, so the first event is; the "
            "slowest iteration is kept as well.");
}

bool pp_backend_may_restart(void)
{
    enum { MOST_RESTARTS = 1000 };
    static unsigned restarts;
    return restarts < MOST_RESTARTS && ++restarts;
}
