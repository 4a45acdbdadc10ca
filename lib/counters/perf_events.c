/* SPDX-License-Identifier: MIT */
#include "perf_events.h"

#include "format/warning.h"
#include "lib/host/mode.h"
#include "recorder/capture/session.h"
#include "settings/settings.h"

const struct pp_event_alias pp_event_aliases[PP_PERF_EVENTS] = {
    [PP_PERF_CYCLES] = {"cycles", "PAPI_TOT_CYC"},
    [PP_PERF_INSTRUCTIONS] = {"instructions", "PAPI_TOT_INS"},
};

static int second_refusal;

enum pp_perf_event pp_event_named(struct pp_span name)
{
    enum pp_perf_event event = 0;
    while (event < PP_PERF_EVENTS && !pp_is_word(name, pp_event_aliases[event].metric) &&
           !pp_is_word(name, pp_event_aliases[event].papi))
        event++;
    return event;
}

static struct pp_span wanted(void)
{
    const char *list = pp_setting_text(PP_SETTING_EVENTS);
    return pp_span_of(list ? list : "cycles,instructions");
}

static bool is_unknown(struct pp_span name)
{
    return name.length && !pp_is_word(name, "ns") && pp_event_named(name) == PP_PERF_EVENTS;
}

bool pp_perf_knows_events(void)
{
    for (struct pp_span rest = wanted(); rest.length;)
        if (is_unknown(pp_split(&rest, PP_EVENT_SEPARATORS)))
            return false;
    return true;
}

static int try_plan(void)
{
    static struct pp_perf_groups trial;
    int refusal = pp_perf_groups_open(&trial);
    pp_perf_groups_close(&trial);
    return refusal;
}

bool pp_perf_choose_events(char reason[PP_REASON_SIZE])
{
    struct pp_perf_plan *plan = &pp_perf_plan;
    plan->count = 0;
    for (struct pp_span rest = wanted(); rest.length && plan->count < PP_PERF_EVENTS;) {
        enum pp_perf_event event = pp_event_named(pp_split(&rest, PP_EVENT_SEPARATORS));
        if (event != PP_PERF_EVENTS && (plan->count == 0 || plan->events[0] != event))
            plan->events[plan->count++] = event;
    }
    if (plan->count == 0) {
        pp_format(reason, PP_REASON_SIZE, "it knows only cycles and instructions");
        return false;
    }
    int refusal = pp_perf_plan_groups();
    second_refusal = refusal || plan->count == 1 ? 0 : try_plan();
    plan->count -= second_refusal != 0;
    if (!refusal && plan->count == 1)
        refusal = try_plan();
    if (refusal)
        pp_format(reason, PP_REASON_SIZE, "%s", pp_perf_refusal(refusal));
    return !refusal;
}

const char *pp_metric_without_papi(void)
{
    char reason[PP_REASON_SIZE];
    return pp_perf_choose_events(reason) ? pp_event_aliases[pp_perf_plan.events[0]].metric : "ns";
}

void pp_perf_warn_of_events(void)
{
    bool are_chosen = pp_setting_text(PP_SETTING_EVENTS) != NULL;
    const char *primary = pp_session_primary_metric();
    struct pp_span rest = wanted();
    if (pp_is_word(pp_split(&rest, PP_EVENT_SEPARATORS), "ns"))
        pp_backend_warn_of_primary_ns();
    if (second_refusal)
        pp_warn(are_chosen ? PP_WARNING_FALLBACK : PP_WARNING_COUNTER,
                "perf_event cannot count %s (%s); the primary metric is %s.",
                pp_event_aliases[pp_perf_plan.events[1]].metric, pp_perf_refusal(second_refusal),
                primary);
    for (rest = wanted(); rest.length;) {
        struct pp_span name = pp_split(&rest, PP_EVENT_SEPARATORS);
        if (is_unknown(name))
            pp_warn(PP_WARNING_FALLBACK,
                    "the perf backend cannot count %s (other events than cycles and instructions "
                    "need PAPI); the primary metric is %s.",
                    pp_excerpt(name).text, primary);
    }
    if (are_chosen && (second_refusal || !pp_perf_knows_events()))
        pp_fall_back();
}
