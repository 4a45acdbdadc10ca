/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The requests of callgrind. */
#ifndef PP_CALLGRIND_H
#define PP_CALLGRIND_H

#include "vgtool/core/core.h"

struct pp_callgrind {
    bool instrumenting;     /* whether translations get our code */
    bool stopped;           /* by STOP_INSTRUMENTATION */
    bool collect_at_start;  /* of each thread */
    bool tracks_from_start; /* for a DUMP_STATS with no ZERO_STATS before it */
    uint64_t blocks_run;
};

extern struct pp_callgrind pp_callgrind;

/* False if the request is not one of them. */
bool pp_callgrind_request(const UWord *arguments, UWord *result);

void pp_callgrind_start_thread(void);
void pp_callgrind_stop_thread(void);
/* Lets the running thread catch up with instrumentation having started or stopped. */
void pp_callgrind_follow(void);
void pp_callgrind_expect_no_dumps(void);

#endif
