/* SPDX-License-Identifier: MIT */
/* Which of PEAKPROF_EVENTS the perf backend counts. */
#ifndef PP_PERF_EVENTS_H
#define PP_PERF_EVENTS_H

#include "backend.h"
#include "base/text.h"

#define PP_EVENT_SEPARATORS ",; \t\n"

/* Each has two names, on both backends. */
extern PP_HIDDEN const struct pp_event_alias {
    const char *metric;
    const char *papi;
} pp_event_aliases[PP_PERF_EVENTS];

/* PP_PERF_EVENTS for any other name. */
enum pp_perf_event pp_event_named(struct pp_span name);
/* Whether it knows them all. */
bool pp_perf_knows_events(void);
/* Fills in pp_perf_plan, or leaves a `reason`. */
bool pp_perf_choose_events(char reason[PP_REASON_SIZE]);
/* What ranks the iterations if PAPI counts nothing. */
const char *pp_metric_without_papi(void);
/* Of those that were wanted and are not in the plan. */
void pp_perf_warn_of_events(void);

#endif
