/* SPDX-License-Identifier: MIT */
/* Iterations that the library records by itself, from any backend. */
#ifndef PP_MEASURE_H
#define PP_MEASURE_H

#include "lib/kernel/clock.h"
#include "recorder/jobs/overlap.h"
#include "thread.h"

/* Each of these is given an entered thread. */
void pp_measure_begin(struct pp_thread *thread, uint32_t region, struct pp_call call,
                      uintptr_t place);
uint64_t pp_measure_end(struct pp_thread *thread, uint32_t region, struct pp_call call,
                        uintptr_t place);
/* The same, when the backend has been read already. */
uint64_t pp_measure_end_at(struct pp_thread *thread, uint32_t region, struct pp_call call,
                           uintptr_t place, const uint64_t *totals);
/* On behalf of the program. */
void pp_measure_pause(struct pp_thread *thread);
void pp_measure_resume(struct pp_thread *thread);
void pp_measure_register(struct pp_thread *thread, const char *name);
void pp_measure_spoil(struct pp_thread *thread, uint32_t metrics);

/* The steps of those, which jobs take too. */
void pp_measure_read(struct pp_thread *thread, uint64_t *totals, enum pp_edge edge);
void pp_measure_gather_evidence(struct pp_thread *thread);
/* Keeps slow work of ours out of the iterations around it; returns whether to resume after. */
bool pp_measure_pause_if_nested(struct pp_thread *thread);
void pp_measure_resume_counting(struct pp_thread *thread);
/* Where time is not measured, what stands in for it. */
uint64_t pp_measure_next_in_order(void);
/* Works out its `values`, and finishes its evidence and samples. */
void pp_measure_stop(struct pp_thread *thread, struct pp_iteration *iteration, struct pp_call call,
                     const uint64_t *totals, uint64_t *values);
/* Records the top iteration, and returns its cost or 0. `thread->ending` is filled in. */
uint64_t pp_measure_record(struct pp_thread *thread, const uint64_t *values);

/* A failed read spoils those `metrics` of every open iteration. */
PP_INLINE void pp_measure_note_faults(struct pp_thread *thread, uint32_t metrics)
{
    if (PP_UNLIKELY(metrics))
        pp_measure_spoil(thread, metrics);
}

/* Returns a mask of the counters that stepped back. */
PP_INLINE uint32_t pp_measure_subtract(uint64_t *values, const uint64_t *totals,
                                       const uint64_t *start, uint32_t count)
{
    uint32_t mask = 0;
    for (uint32_t i = 0; i < count; i++)
        mask |= (uint32_t)((values[i] = totals[i] - start[i]) >> 63) << i;
    return mask;
}

PP_INLINE void pp_measure_discount_reads(uint64_t *values, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        values[i] -= PP_MIN(values[i], pp_session.metrics[i].read_cost);
}

/* NULL unless a begin now would be wholly ordinary. */
PP_INLINE struct pp_row *pp_measure_quick_row(const struct pp_thread *thread, uint32_t region)
{
    struct pp_row *row = thread->recorder.rows[region];
    return PP_LIKELY(row && thread->recorder.top->inner &&
                     pp_causes_events(&thread->causes) == row->events_seen)
               ? row
               : NULL;
}

PP_INLINE struct pp_iteration *pp_measure_open_in(struct pp_thread *thread, uint32_t region,
                                                  struct pp_row *row, uintptr_t place)
{
    thread->recorder.top->inner->place = place;
    return pp_recorder_begin(&thread->recorder, region, row);
}

/* Does nothing unless the iteration is wholly ordinary. */
PP_INLINE bool pp_measure_close_quickly(struct pp_thread *thread, const uint64_t *values,
                                        uint32_t count, uintptr_t place)
{
    return PP_LIKELY(!pp_causes_pending(&thread->causes)) &&
           PP_LIKELY(pp_iteration_ends_at(thread->recorder.top, place)) &&
           pp_recorder_end_quickly(&thread->recorder, values, count, true);
}

#endif
