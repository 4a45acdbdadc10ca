/* SPDX-License-Identifier: MIT */
/* Valgrind client requests. A statically linked library may be older or newer than the tool that it
 * runs under. Requests may be added, and structures may grow at their end; any other change raises
 * the version. */
#ifndef PP_REQUESTS_H
#define PP_REQUESTS_H

#include "figures.h"

enum { PP_PROTOCOL_VERSION = 2 };

enum pp_request {
    /* (start, end of the API's code, struct pp_greeting *, version) -> the tool's version.
     * The same in every version. Where the two differ, the newer side tells the user, and nothing
     * is measured. */
    PP_REQUEST_HELLO = 'P' << 24 | 'K' << 16,
    PP_REQUEST_REGION,   /* (name) -> index */
    PP_REQUEST_BEGIN,    /* (index, place): the stack pointer, 1 + a scope's address, or 0 */
    PP_REQUEST_END,      /* (index, struct pp_ending *, place) */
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
    PP_REQUEST_INCIDENT,  /* (enum pp_incident) */
    PP_REQUEST_GOODBYE,   /* (): the program is exiting in good order */
    PP_REQUEST_JOB_BEGIN, /* (uint64_t *job, index) */
    PP_REQUEST_JOB_ENTER, /* (uint64_t *job), as the next two */
    PP_REQUEST_JOB_LEAVE,
    PP_REQUEST_JOB_CANCEL,
    PP_REQUEST_JOB_END, /* (uint64_t *job, struct pp_ending *) */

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

/* In each of these the library sets `size`, and the tool writes no further. */
struct pp_greeting {
    uint64_t size;
    char metric[32];
};

struct pp_ending {
    uint64_t size;
    uint64_t cost;
    /* The rest is filled in only with `new_maximum`. */
    uint64_t new_maximum;
    uint64_t iteration;
    const char *region; /* in the tool's memory */
    const char *thread;
};

struct pp_stats {
    uint64_t size;
    struct pp_figures figures;
    uint64_t over_budget;
    uint64_t percentiles[4]; /* 50, 90, 99, 99.9 */
};

PP_INLINE void pp_request_reply(uint64_t *into, const void *reply, size_t size)
{
    size = (size_t)PP_MIN(*into, size);
    if (size > sizeof(*into))
        __builtin_memcpy(into + 1, (const uint64_t *)reply + 1, size - sizeof(*into));
}

#endif
