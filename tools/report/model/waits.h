/* SPDX-License-Identifier: MIT */
/* Where an iteration was off the CPU or faulted, and who held it up. */
#ifndef REPORT_WAITS_H
#define REPORT_WAITS_H

#include "model.h"

/* A stack that still has its places in code. Interned. */
struct trail {
    size_t count;
    const struct location *places[]; /* innermost first */
};

/* As in struct pp_wait_record. Only blocked ones are single; the others are sums by place. */
struct peak_wait {
    enum pp_wait_kind kind;
    unsigned flags;
    uint64_t seen;
    uint64_t amount;
    uint64_t usual;
    const char *syscall; /* each text may be empty */
    const char *file;
    const struct trail *trail;
    uint64_t other_ns;
    const char *other_thread;
    const char *other_syscall;
    const struct trail *other_trail;
};

const struct trail *intern_trail(const struct location *const *places, size_t count);

/* A list may be NULL. */
static inline guint waits_count(const GArray *waits)
{
    return waits ? waits->len : 0;
}

static inline struct peak_wait *waits_at(const GArray *waits, guint index)
{
    return &g_array_index(waits, struct peak_wait, index);
}

void waits_add(GArray **waits, const struct peak_wait *wait);
void waits_sort(GArray *waits);
uint64_t waits_sum(const GArray *waits, enum pp_wait_kind kind);
/* Blocked time, or time of unknown kind, that no listed wait explains. */
uint64_t peak_unexplained_ns(const struct peak *peak);
/* At least this long it was in system calls and faults, as far as is known. */
uint64_t peak_kernel_ns(const struct peak *peak);
/* Whether a thread's wait at that moment is the peak's. */
bool peak_holds(const struct peak *peak, uint32_t thread_id, uint64_t moment);
/* Once a peak has been given its waits: makes them and its evidence agree. */
void peak_settle_waits(struct peak *peak);
/* It has none if that lacks a sleep which the watcher saw: the program stopped its perf events. */
void peak_check_evidence(struct peak *peak);

/* unsampled.c: the leaves of a sampled tree that stand for time with no sample. */
#define KERNEL_LEAF "[kernel]"
#define JOB_ROOT "[job]"
#define SUSPENDED_LEAF "[suspended]"
#define BLOCKED_LEAF "[blocked]"
#define PREEMPTED_LEAF "[preempted]"
bool is_unsampled_leaf(const char *function);
/* The cost in the leaves of that name, of a tree by name, which hang below its root's callees. */
uint64_t placed_cost(const struct node *root, const char *leaf);
/* Each moves leaves from the root to where `totals`, or the peak's waits, were, and gives them
 * their lines. The region comes first. */
void region_place_waits(struct region *region, const GArray *totals, uint32_t sample_hz);
void peak_place_waits(struct peak *peak, const struct region *region, uint32_t sample_hz);

#endif
