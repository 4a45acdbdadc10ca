/* SPDX-License-Identifier: MIT */
/* What the kernel does to a thread: switches, moves and page faults. Two perf rings show them with
 * no system call. */
#ifndef PP_CAUSES_H
#define PP_CAUSES_H

#include "format/evidence.h"
#include "perf.h"

struct pp_causes {
    /* Never NULL: they point at a page that stays zero when there is no ring. */
    const struct perf_event_mmap_page *switches;
    const struct perf_event_mmap_page *faults;
    uint64_t all_seen; /* the sum of the next two */
    uint64_t switches_seen;
    uint64_t faults_seen;
    uint64_t time_away; /* the clock less the thread's time on the CPU, at the last switch seen */
    enum pp_cause_source source;
    struct pp_evidence usage; /* running totals, for PP_CAUSES_RUSAGE */
    int cpu;
    struct pp_evidence total; /* all that was taken */
};

/* Reads the setting and tries the kernel; warns of what will be missing. */
enum pp_cause_source pp_causes_choose(void);
void pp_causes_start(struct pp_causes *causes, enum pp_cause_source source);
void pp_causes_stop(struct pp_causes *causes);

/* It grows with each switch and each fault. */
PP_INLINE uint64_t pp_causes_events(const struct pp_causes *causes)
{
    return PP_LOAD(causes->switches->data_head) + PP_LOAD(causes->faults->data_head);
}

PP_INLINE bool pp_causes_pending(const struct pp_causes *causes)
{
    return pp_causes_events(causes) != causes->all_seen;
}

/* What has happened since the last call; false if nothing has. */
bool pp_causes_take(struct pp_causes *causes, struct pp_evidence *evidence);

#endif
