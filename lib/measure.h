/* SPDX-License-Identifier: MIT */
/* Iterations that the library records by itself, from any backend. */
#ifndef PP_MEASURE_H
#define PP_MEASURE_H

#include "clock.h"
#include "thread.h"

/* Each of these is given an entered thread. */
void pp_measure_begin(struct pp_thread *thread, uint32_t region, struct pp_call call);
uint64_t pp_measure_end(struct pp_thread *thread, uint32_t region, struct pp_call call);
/* The same, when the clock has been read already. */
uint64_t pp_measure_end_at(struct pp_thread *thread, uint32_t region, struct pp_call call,
                           uint64_t ns);
void pp_measure_pause(struct pp_thread *thread);
void pp_measure_resume(struct pp_thread *thread);
void pp_measure_register(struct pp_thread *thread, const char *name);

/* The two quick paths do nothing and return false unless the iteration is wholly ordinary. */
PP_INLINE bool pp_measure_begin_quickly(struct pp_thread *thread, uint32_t region)
{
    struct pp_recorder *recorder = &thread->recorder;
    struct pp_row *row = recorder->rows[region];
    if (PP_UNLIKELY(!row || pp_recorder_is_full(recorder) || pp_causes_pending(&thread->causes)))
        return false;
    struct pp_iteration *iteration = pp_recorder_open(recorder, region, row);
    iteration->start[0] = pp_clock_quick_ns();
    pp_recorder_note_time(iteration, iteration->start[0]);
    return true;
}

PP_INLINE bool pp_measure_end_quickly(struct pp_thread *thread, size_t region, uint64_t ns,
                                      uint64_t *cost)
{
    struct pp_iteration *iteration = thread->recorder.top;
    *cost = ns - iteration->start[0];
    if (PP_UNLIKELY(iteration->region != region || iteration->tree || iteration->dropped ||
                    pp_causes_pending(&thread->causes) ||
                    !pp_iteration_is_ordinary(iteration, *cost)))
        return false;
    pp_row_count(iteration->row, cost, 1);
    pp_recorder_pop(&thread->recorder);
    return true;
}

#endif
