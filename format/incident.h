/* SPDX-License-Identifier: MIT */
/* Things that are counted instead of recorded. The numbers are stored in captures. */
#ifndef PP_INCIDENT_H
#define PP_INCIDENT_H

#include <stdbool.h>

enum pp_incident {
    PP_END_WITHOUT_BEGIN,
    PP_WRONG_ORDER,
    PP_NULL_ARGUMENT,
    PP_RESUME_WITHOUT_PAUSE,
    PP_LEFT_OPEN,
    PP_TOO_DEEP,
    PP_TOO_MANY_REGIONS,
    PP_NAME_TOO_LONG,
    PP_TAG_CUT,
    PP_TAG_DROPPED,
    PP_LOG_TAG_DROPPED,
    PP_STACK_CUT,
    PP_TOO_MANY_STACKS,
    PP_TOO_MANY_CALLERS,
    PP_THREADS_FOLDED,
    PP_TREE_FOLDED,
    PP_NO_MEMORY,
    PP_REENTERED,
    PP_COUNTER_FAULT,
    PP_NOT_INSTRUMENTED,
    PP_TOO_MANY_KEPT,
    PP_SAMPLE_DROPPED,
    PP_SAMPLES_MISSED,
    PP_INTERRUPTED,
    PP_LONG_DOUBLE,
    PP_FLOAT_FLAGS,
    PP_FLOAT_TRAP,
    PP_OPEN_TAG_DROPPED,
    PP_TREE_DROPPED, /* by a reader */
    PP_ONLY_IN_MEMORY,
    PP_CHILD_UNRECORDED,
    PP_SECONDARY_FAULT,
    PP_INLINED_CALLS, /* also by a reader; its count means nothing */
    PP_INTERVAL_DROPPED,
    PP_UNCLEAR_WORKER,
    PP_STALE_JOB,
    PP_UNPAIRED_VISIT,
    PP_JOB_ENDED_EARLY,
    PP_TOO_MANY_JOBS,
    PP_JOB_DETAIL_DROPPED,
    PP_OVERLAP,
    PP_ENDED_ELSEWHERE,
    PP_PART_DROPPED,
    PP_HAZARD_UNPLACED,
    PP_NO_BUDGET_TAG,
    PP_SLOTS_SHARED,
    PP_CALL_ESCAPED,
    PP_TOO_MANY_CALLS,
    PP_CALL_UNHOOKED,
    PP_POLLED,
    PP_UNCLEAR_INTERRUPT,
    PP_INCIDENT_KINDS
};

const char *pp_incident_text(unsigned incident);
/* Each such kind is also printed, once. */
bool pp_incident_is_misuse(enum pp_incident incident);
/* A doubt is an incident that makes its region's count not exact. Its name in JSON, or NULL for
 * any other incident. */
const char *pp_doubt_name(unsigned incident);

#endif
