/* SPDX-License-Identifier: MIT */
/* One process's capture, from the first thing worth recording to exit. */
#ifndef PP_SESSION_H
#define PP_SESSION_H

#include "base/text.h"
#include "format/format.h"
#include "format/incident.h"

struct pp_session {
    uint64_t epoch;
    bool has_had_budget; /* any region; a begin reaches this sooner than its region's flag */
    struct pp_process_record *process; /* in the capture; NULL until it is open */
    /* The host fills these in before the capture opens. */
    uint32_t metric_count;
    int ns_metric;       /* negative if time is not measured */
    uint32_t peak_nodes; /* room for a sampled tree that each peak gets ahead of time */
    bool peaks_have_files;
    bool split_by_caller;
    bool disabled; /* nothing is measured, and no file is made */
    bool forked;
    struct pp_process_record description;
    struct pp_metric metrics[PP_MAX_METRICS];
    struct pp_incident_count early_incidents[PP_INCIDENT_KINDS];
};

extern PP_HIDDEN struct pp_session pp_session;

/* Adds a metric; the first is primary. */
void pp_session_add_metric(const char *name);
/* Negative if it is not measured. */
int pp_session_find_metric(struct pp_span name);

PP_INLINE const char *pp_session_primary_metric(void)
{
    return pp_session.metrics[0].name;
}

#endif
