/* SPDX-License-Identifier: MIT */
#include "papi_events.h"

#include <string.h>

#include "base/core_kinds.h"
#include "format/warning.h"
#include "lib/host/mode.h"
#include "lib/kernel/perf.h"
#include "papi_library.h"
#include "perf_events.h"
#include "recorder/capture/session.h"

struct pp_papi_events pp_papi_events;

/* By metric. Codes would not do: PAPI hands out new ones in the child of a fork. */
static struct pp_excerpt event_names[PP_MAX_EVENTS];

/* libpfm describes each of the kernel's events by the kernel's name for it, whatever the alias. */
static bool always_advances(const PAPI_event_info_t *info)
{
    static const char *const names[] = {"PAPI_TOT_CYC",
                                        "PAPI_TOT_INS",
                                        "PAPI_REF_CYC",
                                        "PERF_COUNT_SW_TASK_CLOCK",
                                        "PERF_COUNT_SW_CPU_CLOCK",
                                        "PERF_COUNT_HW_CPU_CYCLES",
                                        "PERF_COUNT_HW_INSTRUCTIONS",
                                        "PERF_COUNT_HW_REF_CPU_CYCLES"};
    for (size_t i = 0; i < PP_COUNT(names); i++)
        if (strcmp(info->symbol, names[i]) == 0 || strcmp(info->long_descr, names[i]) == 0)
            return true;
    return false;
}

const char *pp_papi_error_text(int status)
{
    if (status == PP_PAPI_STALE_THREAD)
        return "it forked, and another thread of the child measured first";
    /* PAPI has no texts until it has started. */
    const char *text = pp_papi.strerror(status);
    return text                    ? text
           : status == PAPI_ENOMEM ? "Insufficient memory"
           : status == PAPI_EINVAL ? "its version differs from the one that peakprof was built for"
           : status == PAPI_ESYS   ? "a system call failed"
                                   : "an internal error";
}

/* PAPI before 7.0 has no such status. */
enum { DELAYED_START = -26 };

/* PAPI says "does not exist" whatever the cause, so the kernel is asked as well. */
static void explain(struct pp_span event, int status, char reason[PP_REASON_SIZE])
{
    bool hardware = pp_starts_with_word(event, "PAPI_");
    /* As in sde:::LIBRARY::NAME. */
    bool other_component = memmem(event.start, event.length, ":::", strlen(":::")) &&
                           !pp_starts_with_word(event, "perf_event:::");
    int refusal = other_component ? 0
                  : hardware      ? pp_perf_probe(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES)
                                  : pp_perf_probe(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
    const PAPI_component_info_t *cpu = other_component ? NULL : pp_papi.get_component_info(0);
    if (refusal)
        pp_format(reason, PP_REASON_SIZE, "%s", pp_perf_refusal(refusal));
    else if (cpu && cpu->disabled && cpu->disabled != DELAYED_START)
        pp_format(reason, PP_REASON_SIZE, "PAPI's perf_event component is off%s: %s",
                  strstr(cpu->disabled_reason, "paranoid")
                      ? ""
                      : ", as on a processor newer than this PAPI",
                  cpu->disabled_reason);
    else
        pp_format(reason, PP_REASON_SIZE, "%s%s", pp_papi_error_text(status),
                  status == PAPI_ECNFLCT || status == PAPI_ECOUNT
                      ? "; too few counters, and peakprof never multiplexes"
                  : status == PAPI_ENOSUPP || status == PAPI_ENOEVNT
                      ? "; papi_avail and papi_native_avail list the names"
                      : "");
}

void pp_papi_destroy_set(int *handle)
{
    long long ignored[PP_MAX_EVENTS + 1];
    if (*handle == PAPI_NULL)
        return;
    pp_papi.stop(*handle, ignored);
    pp_papi.cleanup_eventset(*handle);
    pp_papi.destroy_eventset(handle);
    *handle = PAPI_NULL;
}

int pp_papi_start_set(const struct pp_papi_set *set, int *handle)
{
    *handle = PAPI_NULL;
    int status = pp_papi.create_eventset(handle);
    /* Spelled as no user would, since a set takes each name once. */
    static const char timer[] = "perf::PERF_COUNT_SW_TASK_CLOCK:u=1:k=0";
    for (unsigned i = 0; i < set->count + set->is_timed && status == PAPI_OK; i++) {
        int code = 0;
        status = pp_papi.event_name_to_code(
            i < set->count ? event_names[set->metrics[i]].text : timer, &code);
        if (status == PAPI_OK)
            status = pp_papi.add_event(*handle, code);
    }
    if (status == PAPI_OK)
        status = pp_papi.start(*handle);
    if (status != PAPI_OK)
        pp_papi_destroy_set(handle);
    return status;
}

static int add_event(const char *name)
{
    int code = 0;
    int status = pp_papi.event_name_to_code(name, &code);
    if (status != PAPI_OK)
        return status;
    int component = pp_papi.get_event_component(code);
    struct pp_papi_set *set = pp_papi_events.sets;
    while (set < pp_papi_events.sets + pp_papi_events.set_count && set->component != component)
        set++;
    struct pp_papi_set trial = *set;
    trial.component = component;
    /* With one kind of core the kernel either runs PAPI's pinned group, or fails its reads. */
    struct pp_core_kinds kinds;
    pp_core_kinds_find(&kinds);
    trial.is_timed = component == PP_PERF_EVENT_COMPONENT && kinds.count > 1;
    trial.needs_care =
        trial.is_timed || component != PP_PERF_EVENT_COMPONENT || !pp_papi.read_is_uncancellable;
    event_names[pp_papi_events.count] = pp_excerpt(pp_span_of(name));
    trial.metrics[trial.count++] = pp_papi_events.count;
    int handle;
    status = pp_papi_start_set(&trial, &handle);
    if (status != PAPI_OK)
        return status;
    pp_papi_destroy_set(&handle);
    *set = trial;
    pp_papi_events.set_count += set == pp_papi_events.sets + pp_papi_events.set_count;
    return PAPI_OK;
}

/* These count only in the kernel, and would read 0 without a word. */
static bool needs_kernel_domain(const PAPI_event_info_t *info)
{
    static const char *const kinds[] = {"PERF_COUNT_SW_CONTEXT_SWITCHES",
                                        "PERF_COUNT_SW_CPU_MIGRATIONS",
                                        "PERF_COUNT_SW_CGROUP_SWITCHES", "tracepoint"};
    for (size_t i = 0; i < PP_COUNT(kinds); i++)
        if (pp_has_prefix(pp_span_of(info->long_descr), kinds[i]))
            return !strcasestr(info->symbol, ":k=1");
    return false;
}

static int describe_event(const char *name, PAPI_event_info_t *info)
{
    int code = 0;
    int status = pp_papi.event_name_to_code(name, &code);
    if (status != PAPI_OK || pp_papi.get_event_info(code, info) != PAPI_OK)
        memset(info, 0, sizeof(*info));
    return status;
}

static const char *why_unfit(const PAPI_event_info_t *info)
{
    if (pp_papi_events.count == PP_MAX_EVENTS)
        return "past the limit of 11 events";
    if (info->data_type == PAPI_DATATYPE_BIT64)
        return "it is a set of bits, and counts nothing";
    return needs_kernel_domain(info) ? "it happens in the kernel and would always read 0; each "
                                       "peak's cause counts it already"
                                     : NULL;
}

static bool choose_event(struct pp_span typed, char reason[PP_REASON_SIZE])
{
    struct pp_excerpt text = pp_excerpt(typed);
    const char *event = text.text;
    const char *metric = text.text;
    enum pp_perf_event alias = pp_event_named(typed);
    if (alias != PP_PERF_EVENTS) {
        event = pp_event_aliases[alias].papi;
        metric = pp_event_aliases[alias].metric;
    }
    if (pp_is_word(typed, "ns") && pp_papi_events.count == 0)
        pp_backend_warn_of_primary_ns();
    if (pp_session_find_metric(pp_span_of(metric)) >= 0 || pp_is_word(typed, "ns"))
        return true;
    static PAPI_event_info_t info[1]; /* too large for a small stack */
    int status = describe_event(event, info);
    if (why_unfit(info)) {
        pp_format(reason, PP_REASON_SIZE, "%s", why_unfit(info));
        return false;
    }
    if (status == PAPI_OK)
        status = add_event(event);
    if (status != PAPI_OK) {
        explain(pp_span_of(event), status, reason);
        return false;
    }
    unsigned bit = 1U << pp_papi_events.count++;
    pp_papi_events.advancing |= always_advances(info) ? bit : 0;
    pp_papi_events.real |= info->data_type == PAPI_DATATYPE_FP64 ? bit : 0;
    pp_papi_events.untyped |= pp_has_prefix(pp_span_of(info->symbol), "sde:::") ? bit : 0;
    pp_session_add_metric(metric);
    return true;
}

void pp_papi_choose_events(const char *list, char summary[PP_REASON_SIZE])
{
    static char refusals[PP_MAX_EVENTS][PP_REASON_SIZE + sizeof(struct pp_excerpt)];
    size_t refused = 0;
    char reason[PP_REASON_SIZE] = "";
    for (struct pp_span rest = pp_span_of(list); rest.length;) {
        struct pp_span name = pp_split(&rest, PP_EVENT_SEPARATORS);
        if (name.length && !choose_event(name, reason) && refused < PP_MAX_EVENTS)
            pp_format(refusals[refused++], sizeof(refusals[0]), "%s (%s)", pp_excerpt(name).text,
                      reason);
    }
    const char *primary =
        pp_papi_events.count ? pp_session_primary_metric() : pp_metric_without_papi();
    /* The perf backend takes over then, and tells what it lacks. */
    if (!pp_papi_events.count && strcmp(primary, "ns") != 0) {
        pp_format(summary, PP_REASON_SIZE, "%s", reason);
        return;
    }
    pp_format(summary, PP_REASON_SIZE, "none of them is available");
    for (size_t i = 0; i < refused; i++)
        pp_warn(PP_WARNING_FALLBACK, "PAPI cannot count %s; the primary metric is %s.", refusals[i],
                primary);
    if (refused && pp_papi_events.count)
        pp_fall_back();
}

bool pp_papi_choose_default_events(char reason[PP_REASON_SIZE])
{
    if (!choose_event(pp_span_of("cycles"), reason))
        return false;
    if (!choose_event(pp_span_of("instructions"), reason))
        pp_warn(PP_WARNING_COUNTER,
                "PAPI cannot count instructions (%s); the primary metric is cycles.", reason);
    return true;
}
