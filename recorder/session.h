/* SPDX-License-Identifier: MIT */
/* One process's capture, from the first thing worth recording to exit. */
#ifndef PP_SESSION_H
#define PP_SESSION_H

#include "base/text.h"
#include "format/format.h"
#include "format/incident.h"

struct pp_region;

struct pp_session {
    /* The host fills this in before the capture opens; it also counts incidents until then. */
    struct pp_process_record description;
    struct pp_process_record *process; /* in the capture; NULL until it is open */
    uint64_t epoch;
    int ns_metric;       /* negative if time is not measured */
    uint32_t peak_nodes; /* room for a tree that each peak gets ahead of time */
    bool split_by_caller;
    bool disabled; /* nothing is measured, and no file is made */
    bool forked;
};

extern PP_HIDDEN struct pp_session pp_session;

/* Adds a metric; the first is primary. */
void pp_session_add_metric(const char *name);
/* Negative if it is not measured. */
int pp_session_find_metric(struct pp_span name);

/* Opens the capture unless it is open; false if that is impossible. Takes the lock. */
bool pp_session_open(void);
/* At exit: writes the capture, and names it on stderr followed by `remark`. */
void pp_session_finish(const char *remark);
/* Writes a capture now; 0 or a negative errno, after a message. */
int pp_session_dump(const char *pattern);
void pp_session_reset(void);
/* In the child of a fork. Regions keep their names and budgets. */
void pp_session_forget(void);

/* `region` may be NULL. Lock-free, and silent except at the first misuse of a kind. */
void pp_incident(enum pp_incident incident, const struct pp_region *region);

#endif
