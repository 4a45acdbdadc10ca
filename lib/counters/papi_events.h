/* SPDX-License-Identifier: MIT */
/* Which events PAPI counts, and why it refuses the others. */
#ifndef PP_PAPI_EVENTS_H
#define PP_PAPI_EVENTS_H

#include "backend.h"

enum { PP_MAX_EVENTS = PP_MAX_METRICS - 1, PP_PERF_EVENT_COMPONENT = 0 };

/* PAPI wants one event set for each component. */
struct pp_papi_set {
    int component;
    unsigned count;
    unsigned metrics[PP_MAX_EVENTS];
    bool is_timed;   /* one more event follows: the ns in which the others were counting */
    bool needs_care; /* a bare PAPI_read will not do */
};

struct pp_papi_events {
    unsigned count;     /* they are the first metrics, and ns follows them */
    unsigned advancing; /* a mask of those that no instruction leaves unchanged */
    unsigned real;      /* of those that are doubles */
    unsigned untyped;   /* of those that may be: PAPI does not pass on the type of an SDE */
    unsigned set_count;
    struct pp_papi_set sets[PP_MAX_EVENTS];
};

extern PP_HIDDEN struct pp_papi_events pp_papi_events;

/* The `summary` says why, if there is none that it can count. */
void pp_papi_choose_events(const char *list, char summary[PP_REASON_SIZE]);
bool pp_papi_choose_default_events(char reason[PP_REASON_SIZE]);

/* Returns a PAPI status. */
int pp_papi_start_set(const struct pp_papi_set *set, int *handle);
void pp_papi_destroy_set(int *handle);

const char *pp_papi_error_text(int status);

#endif
