/* SPDX-License-Identifier: MIT */
/* The quick begin and end of a backend whose metrics are `events` counters, and then ns.
 *
 * A read may be a system call, after which the processor mispredicts each return. So an ordinary
 * iteration stays in one frame: these are inline, and so is the `read` that they are given. */
#ifndef PP_COUNTING_H
#define PP_COUNTING_H

#include <errno.h>

#include "lib/threads/measure.h"

typedef uint32_t pp_counting_read(struct pp_counters *counters, uint64_t *totals,
                                  enum pp_edge edge);

/* `advancing` is a mask of the events that no instruction leaves unchanged. */
PP_INLINE uint32_t pp_counting_implausible(const uint64_t *values, unsigned events,
                                           unsigned advancing)
{
    /* No core counts this many cycles or instructions in a nanosecond. */
    enum { MAX_COUNTS_PER_NS = 64, READ_ALLOWANCE_NS = 1000000 };
    uint32_t mask = 0;
    for (unsigned i = 0; i < events; i++)
        if (advancing >> i & 1 &&
            (values[i] == 0 || values[i] / MAX_COUNTS_PER_NS > values[events] + READ_ALLOWANCE_NS))
            mask |= 1U << i;
    return mask;
}

/* One that lasts a period with no tick may have been in the kernel, which its tree has to show. */
PP_INLINE bool pp_counting_owes_samples(const struct pp_sampler *sampler, uint64_t ns)
{
    return sampler && (pp_sampler_has_ticked(sampler) || ns >= sampler->period_ns);
}

PP_INLINE uint32_t pp_counting_begin(struct pp_thread *thread, uint32_t region, struct pp_call call,
                                     uintptr_t place, pp_counting_read *read, unsigned events)
{
    int saved = errno;
    struct pp_row *row = pp_measure_quick_row(thread, region);
    if (PP_LIKELY(row && !pp_sampler_has_ticked(thread->sampler))) {
        struct pp_iteration *iteration = pp_measure_open_in(thread, region, row, place);
        pp_measure_note_faults(thread, read(&thread->counters, iteration->start, PP_OPENING));
        if (PP_UNLIKELY(pp_iteration_note_time(iteration, iteration->start[events])))
            pp_measure_read(thread, iteration->start, PP_OPENING);
    } else {
        pp_measure_begin(thread, region, call, place);
    }
    pp_thread_leave(thread);
    errno = saved;
    return region;
}

PP_INLINE uint64_t pp_counting_end(struct pp_thread *thread, uint32_t region, struct pp_call call,
                                   uintptr_t place, pp_counting_read *read, unsigned events,
                                   unsigned advancing)
{
    int saved = errno;
    uint64_t totals[PP_MAX_METRICS];
    uint64_t values[PP_MAX_METRICS] = {0};
    pp_measure_note_faults(thread, read(&thread->counters, totals, PP_CLOSING));
    const struct pp_iteration *iteration = thread->recorder.top;
    uint32_t count = events + 1;
    bool sound = !pp_measure_subtract(values, totals, iteration->start, count) &&
                 !pp_counting_implausible(values, events, advancing);
    pp_measure_discount_reads(values, count);
    if (PP_UNLIKELY(!sound || iteration->region != region ||
                    pp_counting_owes_samples(thread->sampler, values[events]) ||
                    !pp_measure_close_quickly(thread, values, count, place)))
        values[0] = pp_measure_end_at(thread, region, call, place, totals);
    pp_thread_leave(thread);
    errno = saved;
    return values[0];
}

#endif
