/* SPDX-License-Identifier: MIT */
/* Valgrind client requests. A statically linked library may be older than the tool that it runs
 * under, so released numbers and arguments never change. */
#ifndef PP_REQUESTS_H
#define PP_REQUESTS_H

#include <stdint.h>

enum pp_request {
    /* (start, end of the API's code, struct pp_greeting *) -> 1 */
    PP_REQUEST_HELLO = 'P' << 24 | 'K' << 16,
    PP_REQUEST_REGION,   /* (name) -> index */
    PP_REQUEST_BEGIN,    /* (index) */
    PP_REQUEST_END,      /* (index, struct pp_ending *) */
    PP_REQUEST_CANCEL,   /* (index) */
    PP_REQUEST_TAG,      /* (key, enum pp_tag_type, pointer to the value) */
    PP_REQUEST_PAUSE,    /* () */
    PP_REQUEST_RESUME,   /* () */
    PP_REQUEST_REGISTER, /* (name or NULL) */
    PP_REQUEST_UNREGISTER,
    PP_REQUEST_BUDGET, /* (index, metric, pointer to the limit) -> 0 or a negative errno */
    PP_REQUEST_STATS,  /* (index, struct pp_stats *) */
    PP_REQUEST_DUMP,   /* (path) -> 0 or a negative errno */
    PP_REQUEST_RESET,
    PP_REQUEST_INCIDENT, /* (enum pp_incident) */
    PP_REQUEST_GOODBYE,  /* (): the program is exiting in good order */

    PP_CPUTIL_REGISTER = 0x43550001,
    PP_CPUTIL_CLEAR,
    PP_CPUTIL_GET_COUNTER,
    PP_CPUTIL_GET_DIVISOR,

    PP_CALLGRIND_DUMP = 'C' << 24 | 'T' << 16,
    PP_CALLGRIND_ZERO,
    PP_CALLGRIND_TOGGLE_COLLECT,
    PP_CALLGRIND_DUMP_AT,
    PP_CALLGRIND_START,
    PP_CALLGRIND_STOP,
    PP_CALLGRIND_GET_TOTAL,
};

struct pp_greeting {
    char metric[32];
};

struct pp_ending {
    uint64_t cost;
    /* The rest is filled in only with `new_maximum`. */
    uint64_t new_maximum;
    uint64_t iteration;
    const char *region; /* in the tool's memory */
    const char *thread;
};

#endif
