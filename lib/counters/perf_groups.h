/* SPDX-License-Identifier: MIT */
/* A thread's cycles and instructions from perf_event: a group for each kind of core, summed. */
#ifndef PP_PERF_GROUPS_H
#define PP_PERF_GROUPS_H

#include "base/core_kinds.h"
#include "lib/kernel/counter.h"
#include "lib/kernel/pmc.h"

enum pp_perf_event { PP_PERF_CYCLES, PP_PERF_INSTRUCTIONS, PP_PERF_EVENTS };

/* What each thread opens. */
struct pp_perf_plan {
    unsigned count; /* they are the first metrics, and ns follows them */
    enum pp_perf_event events[PP_PERF_EVENTS];
    bool may_read_directly;
    bool may_change_kind;
    unsigned group_count;
    struct {
        uint32_t type;
        uint64_t configs[PP_PERF_EVENTS];
    } groups[PP_MAX_CORE_KINDS];
};

extern PP_HIDDEN struct pp_perf_plan pp_perf_plan;

/* As the kernel gives it. The times are ns in which the thread had a core, and those of them in
 * which the group had counters. */
struct pp_perf_reading {
    uint64_t count;
    uint64_t enabled;
    uint64_t running;
    uint64_t values[PP_PERF_EVENTS];
};

struct pp_perf_groups {
    /* The one that is taken to be counting. While it misses no time, the others stand still. */
    unsigned current;
    uint64_t others[PP_PERF_EVENTS];
    struct pp_perf_group {
        struct pp_counter counters[PP_PERF_EVENTS];
        struct pp_perf_reading last; /* from when all were last read */
    } groups[PP_MAX_CORE_KINDS];
};

enum pp_perf_outcome { PP_PERF_WHOLE, PP_PERF_MISSED_TIME, PP_PERF_UNREADABLE };

/* Finds how the kernel names the events on each kind of core. 0 or a negative errno. */
int pp_perf_plan_groups(void);
/* 0 or a negative errno. Under the lock. */
int pp_perf_groups_open(struct pp_perf_groups *groups);
void pp_perf_groups_close(struct pp_perf_groups *groups);
/* Through system calls. The outcome is about the time since the last read of either kind. */
enum pp_perf_outcome pp_perf_groups_read(struct pp_perf_groups *groups, uint64_t *totals);

/* With no system call. False unless the kernel allows that, and the count is whole. */
PP_INLINE bool pp_perf_groups_read_directly(const struct pp_perf_groups *groups, uint64_t *totals)
{
    const struct pp_perf_group *group = &groups->groups[groups->current];
    for (unsigned i = 0; i < pp_perf_plan.count; i++) {
        const volatile struct perf_event_mmap_page *page = group->counters[i].page;
        if (!page)
            return false;
        uint32_t version = page->lock;
        uint32_t index = page->index;
        uint64_t raw = 0;
        if (!index || !pp_pmc_read(index - 1, pp_perf_plan.may_change_kind, &raw))
            return false;
        unsigned unused_bits = (64U - page->pmc_width) % 64;
        totals[i] = groups->others[i] + (uint64_t)page->offset +
                    (uint64_t)((int64_t)(raw << unused_bits) >> unused_bits);
        if ((i == 0 && page->time_enabled - page->time_running !=
                           group->last.enabled - group->last.running) ||
            page->lock != version)
            return false;
    }
    return true;
}

#endif
