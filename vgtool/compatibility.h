/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The requests of cputil and of callgrind. */
#ifndef PP_COMPATIBILITY_H
#define PP_COMPATIBILITY_H

#include "core.h"

struct pp_compatibility {
    bool instrumenting;     /* whether translations get our code */
    bool stopped;           /* by STOP_INSTRUMENTATION */
    bool collect_at_start;  /* of each thread */
    bool tracks_from_start; /* for a DUMP_STATS with no ZERO_STATS before it */
    uint64_t blocks_run;
};

extern struct pp_compatibility pp_compatibility;

/* Each is false if the request is not one of theirs. */
bool pp_cputil_request(const UWord *arguments, UWord *result);
bool pp_callgrind_request(const UWord *arguments, UWord *result);

void pp_compatibility_start_thread(void);
void pp_compatibility_stop_thread(void);
/* Lets the thread at hand catch up with instrumentation having started or stopped. */
void pp_compatibility_follow(void);
void pp_compatibility_expect_no_dumps(void);

#endif
