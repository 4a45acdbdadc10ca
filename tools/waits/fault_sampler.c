/* SPDX-License-Identifier: MIT */
#include "fault_sampler.h"

#include <unistd.h>

/* A prime, so that faults that alternate between places are not all seen at one. */
enum { PERIOD = 7, SAMPLED_BYTES = 2048, RECORD_BYTES = SAMPLED_BYTES + 128, RING = 32 << 10 };
/* Faults that found the ring full are put down to its samples, unless those are older. */
enum { FRESH_NS = 5000000 };

struct sample {
    struct perf_event_header header;
    uint64_t time;
    uint64_t stack_fields[];
};

void fault_sampler_open(struct fault_sampler *sampler, pid_t tid)
{
    struct perf_event_attr event = {.config = PERF_COUNT_SW_PAGE_FAULTS,
                                    .sample_period = PERIOD,
                                    .sample_type = PERF_SAMPLE_TIME};
    if (ask_for_stacks(&event, SAMPLED_BYTES))
        perf_ring_open(&sampler->ring, event, tid, RING, true);
}

void fault_sampler_collect(struct fault_sampler *sampler, struct target *target, pid_t tid,
                           unsigned flags, unsigned thinning)
{
    if (!perf_ring_unread(&sampler->ring))
        return;
    uint64_t all = 0;
    bool overflowed = perf_ring_is_full(&sampler->ring, RECORD_BYTES) &&
                      read(sampler->ring.fd, &all, sizeof(all)) == sizeof(all);
    uint64_t now = monotonic_ns();
    uint64_t last_time = 0;
    GPtrArray *recent = target->ledger.recent;
    guint first = recent->len;
    const struct perf_event_header *record;
    for (unsigned i = 0; i < RING / SAMPLED_BYTES && (record = perf_ring_next(&sampler->ring));
         i++) {
        const struct sample *sample = (const void *)record;
        if (record->type != PERF_RECORD_SAMPLE)
            continue;
        sampler->counted += PERIOD;
        last_time = sample->time;
        if (sampler->counted / PERIOD % thinning)
            continue;
        struct walk walk;
        walk_sample(&walk, &target->map, sample->stack_fields);
        struct wait *faults = wait_new(PP_WAIT_FAULTS, tid);
        faults->flags = flags;
        faults->seen = live_view_time(&target->view, sample->time);
        faults->amount = (uint64_t)PERIOD * thinning;
        faults->at.stack = ledger_stack(&target->ledger, &walk);
        ledger_add(&target->ledger, faults);
    }
    if (!overflowed)
        return;
    for (guint i = first; i < recent->len && less(now, last_time) < FRESH_NS; i++)
        ((struct wait *)recent->pdata[i])->amount +=
            less(all, sampler->counted) / (recent->len - first);
    sampler->counted = MAX(all - all % PERIOD, sampler->counted);
}
