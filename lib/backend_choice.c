/* SPDX-License-Identifier: MIT */
#include "backend_choice.h"

#include <sys/auxv.h>

#include "format/warning.h"
#include "lib/counters/perf_events.h"
#include "recorder/capture/session.h"
#include "settings/settings.h"
#include "vg_backend.h"

static const char *exit_remark = "";

/* With several kinds of core, PAPI would lose each iteration that touches a second one. */
static bool perf_goes_first(void)
{
    struct pp_core_kinds kinds;
    pp_core_kinds_find(&kinds);
    return kinds.count > 1 && pp_perf_knows_events();
}

static void tell_of_perf(bool papi_was_asked, const char *reason)
{
    (papi_was_asked ? pp_warn : pp_note)(
        papi_was_asked ? PP_WARNING_FALLBACK : PP_WARNING_NO_CYCLES,
        "PAPI cannot count %s here (%s); the perf backend counts them instead.",
        pp_session_primary_metric(), reason);
    if (papi_was_asked)
        pp_fall_back();
}

/* NULL leaves the `reason` of the backend that was wanted. */
static const struct pp_backend *choose_counters(enum pp_backend_choice choice, bool asked,
                                                char reason[PP_REASON_SIZE])
{
    if (choice == PP_CHOOSE_PERF)
        return pp_perf_backend(reason);
    const struct pp_backend *backend = NULL;
    if (choice == PP_CHOOSE_AUTO && perf_goes_first() && (backend = pp_perf_backend(reason))) {
        tell_of_perf(false, "it counts on only one of the processor's kinds of core");
        return backend;
    }
    if ((backend = pp_papi_backend(asked, reason)))
        return backend;
    char perfs_reason[PP_REASON_SIZE];
    if ((backend = pp_perf_backend(perfs_reason)))
        tell_of_perf(choice == PP_CHOOSE_PAPI, reason);
    return backend;
}

static const struct pp_backend *choose_native(enum pp_backend_choice choice)
{
    const char *events = pp_setting_text(PP_SETTING_EVENTS);
    bool has_events = events != NULL;
    if (pp_is_word(pp_span_of(events), "ns"))
        return pp_clock_backend();
    if (choice == PP_CHOOSE_CLOCK && has_events)
        pp_warn(PP_WARNING_SETTING,
                "PEAKPROF_EVENTS has no effect with PEAKPROF_BACKEND=clock; measuring ns.");
    /* PAPI reads the environment, which a privileged program must not trust. */
    if (choice == PP_CHOOSE_CLOCK || getauxval(AT_SECURE))
        return pp_clock_backend();
    bool asked = choice != PP_CHOOSE_AUTO || has_events;
    char reason[PP_REASON_SIZE];
    const struct pp_backend *backend = choose_counters(choice, asked, reason);
    if (backend)
        return backend;
    (asked ? pp_warn : pp_note)(asked ? PP_WARNING_FALLBACK : PP_WARNING_NO_CYCLES,
                                "%s cannot count %s here (%s); measuring elapsed ns instead. Run "
                                "`peakprof-run --doctor`.",
                                choice == PP_CHOOSE_PERF ? "perf_event" : "PAPI",
                                has_events ? "PEAKPROF_EVENTS" : "cycles", reason);
    if (asked)
        pp_fall_back();
    else
        exit_remark = ", as PAPI cannot count cycles here";
    return pp_clock_backend();
}

const struct pp_backend *pp_backend_choose(enum pp_backend_choice choice,
                                           const char *restart_problem)
{
    if (pp_vg_is_running() && (choice == PP_CHOOSE_AUTO || choice == PP_CHOOSE_VALGRIND)) {
        char reason[PP_REASON_SIZE];
        const struct pp_backend *backend = pp_foreign_tool_backend(reason);
        if (!backend) {
            pp_warn(PP_WARNING_UNMEASURED,
                    "%s, so nothing is measured. `peakprof-run --backend valgrind` measures.",
                    reason);
            pp_fall_back();
        }
        return backend;
    }
    if (pp_vg_is_running())
        pp_warn(PP_WARNING_DISTORTED,
                "running under Valgrind, so these figures measure its emulation, not the program.");
    if (choice != PP_CHOOSE_VALGRIND)
        return choose_native(choice);
    const struct pp_backend *backend = choose_native(PP_CHOOSE_AUTO);
    pp_warn(PP_WARNING_FALLBACK,
            "cannot restart under Valgrind: %s. Measuring %s natively instead.",
            restart_problem ? restart_problem : pp_vg_restart(NULL), pp_session_primary_metric());
    pp_fall_back();
    return backend;
}

const char *pp_backend_exit_remark(void)
{
    return exit_remark;
}
