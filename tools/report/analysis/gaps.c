/* SPDX-License-Identifier: MIT */
#include "gaps.h"

#include "format/incident.h"
#include "format/warning.h"

_Static_assert(GAP_LOSS == 0, "what a table leaves out stops the gate");

static const enum gap incidents[] = {
    [PP_END_WITHOUT_BEGIN] = GAP_LOSS,
    [PP_WRONG_ORDER] = GAP_LOSS,
    [PP_NULL_ARGUMENT] = GAP_LOSS,
    [PP_RESUME_WITHOUT_PAUSE] = GAP_LOSS,
    [PP_LEFT_OPEN] = GAP_LOSS,
    [PP_TOO_DEEP] = GAP_LOSS,
    [PP_TOO_MANY_REGIONS] = GAP_LOSS,
    [PP_NAME_TOO_LONG] = GAP_LOSS,
    [PP_NO_MEMORY] = GAP_LOSS,
    [PP_REENTERED] = GAP_LOSS,
    [PP_INTERRUPTED] = GAP_LOSS,
    [PP_ONLY_IN_MEMORY] = GAP_LOSS,
    [PP_CHILD_UNRECORDED] = GAP_LOSS,
    [PP_INLINED_CALLS] = GAP_LOSS,
    [PP_COUNTER_FAULT] = GAP_METRIC_LOSS,
    [PP_SECONDARY_FAULT] = GAP_METRIC_LOSS,
    /* The program may have taken another path than it does natively. */
    [PP_LONG_DOUBLE] = GAP_LOSS,
    [PP_FLOAT_FLAGS] = GAP_LOSS,
    [PP_FLOAT_TRAP] = GAP_LOSS,
    [PP_NOT_INSTRUMENTED] = GAP_NONE,
    [PP_TAG_CUT] = GAP_NONE,
    [PP_TAG_DROPPED] = GAP_NONE,
    [PP_OPEN_TAG_DROPPED] = GAP_NONE,
    [PP_LOG_TAG_DROPPED] = GAP_NONE,
    [PP_STACK_CUT] = GAP_NONE,
    [PP_TOO_MANY_STACKS] = GAP_NONE,
    [PP_TOO_MANY_CALLERS] = GAP_NONE,
    [PP_THREADS_FOLDED] = GAP_NONE,
    [PP_TREE_FOLDED] = GAP_NONE,
    [PP_TREE_DROPPED] = GAP_NONE,
    [PP_TOO_MANY_KEPT] = GAP_NONE,
    [PP_SAMPLE_DROPPED] = GAP_NONE,
    [PP_SAMPLES_MISSED] = GAP_NONE,
};

static const enum gap warnings[] = {
    [PP_WARNING_OTHER] = GAP_LOSS,
    [PP_WARNING_UNMEASURED] = GAP_LOSS,
    [PP_WARNING_UNSUPPORTED_CODE] = GAP_LOSS,
    [PP_WARNING_TOO_MANY] = GAP_LOSS,
    [PP_WARNING_DAMAGED] = GAP_LOSS,
    [PP_WARNING_UNKNOWN_RECORDS] = GAP_LOSS,
    [PP_WARNING_INCOMPLETE] = GAP_UNFINISHED,
    [PP_WARNING_SETTING] = GAP_NOT_AS_ASKED,
    [PP_WARNING_MODEL] = GAP_NOT_AS_ASKED,
    [PP_WARNING_FALLBACK] = GAP_NOT_AS_ASKED,
    [PP_WARNING_DISTORTED] = GAP_NOT_AS_ASKED,
    [PP_WARNING_BUDGET] = GAP_BUDGET,
    [PP_WARNING_UNUSED_BUDGET] = GAP_ABSENT_REGION,
    [PP_WARNING_COUNTER] = GAP_NONE, /* each iteration that it costs is an incident */
    [PP_WARNING_DETAIL_SETTING] = GAP_NONE,
    [PP_WARNING_UNUSED_KEEP] = GAP_NONE,
    [PP_WARNING_NO_CYCLES] = GAP_NONE,
    [PP_WARNING_NO_CAUSES] = GAP_NONE,
    [PP_WARNING_NO_SAMPLES] = GAP_NONE,
    [PP_WARNING_OUTPUT] = GAP_NONE,
    [PP_WARNING_MISSING_BINARY] = GAP_NONE,
    [PP_WARNING_UNLIKE_RUNS] = GAP_NONE,
    [PP_WARNING_SHARED_CODE] = GAP_NONE,
};

enum gap gap_of_incident(unsigned kind)
{
    return kind < PP_COUNT(incidents) ? incidents[kind] : GAP_LOSS;
}

enum gap gap_of_warning(unsigned code)
{
    return code < PP_COUNT(warnings) ? warnings[code] : GAP_LOSS;
}
