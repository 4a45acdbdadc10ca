/* SPDX-License-Identifier: MIT */
/* Jobs that the library records by itself. Each function is given an entered thread. */
#ifndef PP_MEASURE_JOBS_H
#define PP_MEASURE_JOBS_H

#include "measure.h"
#include "recorder/jobs/jobs.h"

/* 0 if it is not measured. */
uint64_t pp_measure_job_begin(struct pp_thread *thread, uint32_t region, struct pp_call call);
/* `arrived` is from pp_job_arrival. */
void pp_measure_job_enter(struct pp_thread *thread, uint64_t handle, uint64_t arrived);
void pp_measure_job_leave(struct pp_thread *thread, uint64_t handle, struct pp_call call);
/* The backend has been read already. */
uint64_t pp_measure_job_end(struct pp_thread *thread, uint64_t handle, struct pp_call call,
                            const uint64_t *totals, uint64_t arrived);

/* Before a thread is entered: the time, if it must first be set up, which is no part of a job.
 * Else 0. */
PP_INLINE uint64_t pp_job_arrival(void)
{
    return !pp_this_thread && pp_session.ns_metric >= 0 ? pp_clock_ns() : 0;
}

/* With the clock alone; 0, having done nothing, unless the job is wholly ordinary. */
PP_INLINE uint64_t pp_measure_job_begin_quickly(struct pp_thread *thread, uint32_t region)
{
    struct pp_recorder *recorder = &thread->recorder;
    struct pp_row *row = recorder->rows[region];
    if (PP_UNLIKELY(!row || !recorder->top->inner || !recorder->spare_job ||
                    pp_causes_events(&thread->causes) != row->events_seen))
        return 0;
    struct pp_iteration *visit = pp_job_begin(recorder, row, 0);
    if (PP_UNLIKELY(pp_job_note_time(visit, visit->start[0] = pp_clock_quick_ns())))
        pp_job_note_begin(visit, visit->start[0] = pp_clock_quick_ns());
    return visit->handle;
}

#endif
