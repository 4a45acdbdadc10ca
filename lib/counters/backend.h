/* SPDX-License-Identifier: MIT */
/* A source of counts that the library reads itself. */
#ifndef PP_BACKEND_H
#define PP_BACKEND_H

#include "base/files.h"
#include "format/format.h"
#include "lib/stacks/call_paths.h"
#include "perf_groups.h"

struct pp_thread;

/* A thread's share of the backend. */
struct pp_counters {
    bool running;
    uint32_t dump; /* callgrind's, of the stretch that the last read ended */
    int event_sets[PP_MAX_METRICS];
    uint64_t last[PP_MAX_METRICS];
    double last_real[PP_MAX_METRICS]; /* of events that are doubles */
    /* For PAPI on a hybrid processor: the thread's time on any core, and by how much that at most
     * exceeded the time of PAPI's events at the last read. */
    struct pp_counter task_clock;
    uint64_t uncounted_ns;
    struct pp_perf_groups perf;
};

enum pp_edge { PP_OPENING, PP_CLOSING };

/* Any function but `read` may be NULL. Those for threads run under the lock. */
struct pp_backend {
    const char *name;
    uint32_t abilities;
    uintptr_t foreign_code; /* an address in the library that it calls to read, or 0 */
    void (*start_thread)(struct pp_counters *counters);
    void (*stop_thread)(struct pp_counters *counters);
    /* One running total for each metric; returns a mask of those whose counter failed. */
    uint32_t (*read)(struct pp_counters *counters, uint64_t *totals, enum pp_edge edge);
    /* A mask of the values that cannot be true, before the cost of the reads is taken out. */
    uint32_t (*implausible)(const uint64_t *values);
    /* Hands over the file that describes the stretch between the last two reads; false if none. */
    bool (*take_file)(struct pp_counters *counters, char path[PP_PATH_SIZE]);
    /* Faster than pp_measure_begin and pp_measure_end, for `pp_counting_thread`, which they leave.
     * The first gives `region` back, so that its caller need not save it. */
    uint32_t (*begin)(struct pp_thread *thread, uint32_t region, struct pp_call call,
                      uintptr_t place);
    uint64_t (*end)(struct pp_thread *thread, uint32_t region, struct pp_call call,
                    uintptr_t place);
};

extern PP_HIDDEN const struct pp_backend *pp_backend;

enum { PP_REASON_SIZE = 512 };

/* Each of these describes itself to the session, or returns NULL and leaves a `reason`. */
const struct pp_backend *pp_clock_backend(void);
/* Without `insist`, PAPI is not even loaded on a machine that has no cycle counter. */
const struct pp_backend *pp_papi_backend(bool insist, char reason[PP_REASON_SIZE]);
const struct pp_backend *pp_perf_backend(char reason[PP_REASON_SIZE]);
/* cputil, or callgrind with or without the patch. */
const struct pp_backend *pp_foreign_tool_backend(char reason[PP_REASON_SIZE]);

void pp_backend_warn_of_primary_ns(void);
/* After a failed read, under the lock. To do so without end would put set-up into every iteration.
 */
bool pp_backend_may_restart(void);

/* Takes the least cost of two reads in a row out of each metric in the mask `metrics`. */
void pp_backend_calibrate(const struct pp_backend *backend, struct pp_counters *counters,
                          unsigned metrics);

#endif
