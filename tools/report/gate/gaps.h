/* SPDX-License-Identifier: MIT */
/* What each incident and warning means to the gate. One that is not listed stops it. */
#ifndef REPORT_GAPS_H
#define REPORT_GAPS_H

enum gap {
    GAP_UNLISTED,      /* of a later release; like a loss */
    GAP_LOSS,          /* an iteration may be missing, or its cost wrong */
    GAP_METRIC_LOSS,   /* the same, but only in some metrics */
    GAP_UNFINISHED,    /* a process died or still runs */
    GAP_NOT_AS_ASKED,  /* something else was measured */
    GAP_BUDGET,        /* one was not applied */
    GAP_ABSENT_REGION, /* a budget names it */
    GAP_NONE,          /* only detail is missing, or what the user chose to skip */
};

enum gap gap_of_incident(unsigned kind);
enum gap gap_of_warning(unsigned code);

#endif
