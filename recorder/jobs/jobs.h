/* SPDX-License-Identifier: MIT */
/* Jobs: iterations that are made of visits by any threads. A visit lies among its thread's open
 * iterations, and hands what it measured to the job when it is left. The host reads the counters:
 *
 *   begin:  pp_job_prepare, pp_job_begin, then fill in `start`, then pp_job_note_begin
 *   enter:  pp_job_hold, pp_job_enter, then fill in `start`, then pp_job_note_entry
 *   leave:  pp_job_visit_to_leave, pp_job_leave
 *   end:    pp_job_visit, pp_job_close, then attach what it has gathered, and pp_recorder_end
 */
#ifndef PP_JOBS_H
#define PP_JOBS_H

#include "gathered.h"
#include "pool.h"

enum { PP_MAX_JOBS = 16384 };

/* A handle is a generation above the number of a slot. A slot's state is the same generation above
 * these flags, and the number of threads that hold it. */
#define PP_JOB_GENERATION ((uint64_t)1 << 32)
#define PP_JOB_OPEN ((uint64_t)1 << 31)
#define PP_JOB_WRITING ((uint64_t)1 << 30) /* a thread has `gathered` to itself */
#define PP_JOB_BROKEN ((uint64_t)1 << 29)  /* a visit was lost, and that has been counted */
#define PP_JOB_SHARED ((uint64_t)1 << 28)  /* it is more than its first visit */
#define PP_JOB_HOLDERS (PP_JOB_SHARED - 1)

struct pp_job {
    _Alignas(64) struct pp_link link;
    uint32_t slot;
    uint64_t state;
    uint64_t process; /* the id of the one that began it */
    struct pp_region *region;
    uint64_t number;
    uint64_t began;
    uint64_t running; /* the times at which it was left empty, less those at which it was filled */
    uint32_t inside;
    uint32_t caller;
    /* A thread that cannot write leaves its visit here, in a slot of its own, so none waits. */
    uint32_t notes;
    bool has_limits;
    struct pp_gathered gathered;
    struct pp_limits limits;
};

/* For the host's share of what is gathered. Each may be NULL. */
struct pp_job_hooks {
    /* The visit has an attachment. */
    void (*gather)(struct pp_gathered *into, struct pp_recorder *recorder,
                   const struct pp_iteration *visit);
    void (*gather_note)(struct pp_gathered *into, struct pp_recorder *recorder,
                        const struct pp_gathered *note, const struct pp_region *region);
    void (*discard)(void *attachment);
};

/* Makes sure that a job can begin, and returns its row; or NULL, and counts it. */
struct pp_row *pp_job_prepare(struct pp_recorder *recorder, uint32_t region,
                              const struct pp_job_hooks *hooks);
/* The job that is to be entered. NULL if it is not open, or if the thread is inside already. */
struct pp_job *pp_job_hold(struct pp_recorder *recorder, uint64_t handle);
/* Opens a visit; NULL if the thread cannot measure, and then the job is held no more. */
struct pp_iteration *pp_job_enter(struct pp_recorder *recorder, struct pp_job *job,
                                  uint64_t handle);
/* From `arrived` until `now` the job was neither running nor suspended. */
void pp_job_note_entry(struct pp_iteration *visit, uint64_t arrived, uint64_t now);
/* The thread's visit to that job, or NULL. */
struct pp_iteration *pp_job_visit(struct pp_recorder *recorder, uint64_t handle);
/* The same, but NULL too if the leave belongs to a further enter; a misuse is counted. */
struct pp_iteration *pp_job_visit_to_leave(struct pp_recorder *recorder, uint64_t handle);
void pp_job_leave(struct pp_recorder *recorder, struct pp_iteration *visit, const uint64_t *values,
                  uint64_t now);
/* Leaves `visit`, unless that is NULL, and makes the whole job the top iteration, with the totals
 * in `values`. The job is then the caller's to free. NULL if it is not to be recorded. */
struct pp_job *pp_job_close(struct pp_recorder *recorder, uint64_t handle,
                            struct pp_iteration *visit, uint64_t *values, uint64_t now);
void pp_job_free(struct pp_recorder *recorder, struct pp_job *job);
/* Of a slot that is empty. */
void pp_job_give_back(const struct pp_job *job);
void pp_job_cancel(struct pp_recorder *recorder, uint64_t handle);

PP_INLINE struct pp_iteration *pp_job_push_visit(struct pp_recorder *recorder, struct pp_row *row,
                                                 struct pp_job *job, uint64_t handle)
{
    struct pp_iteration *visit = recorder->top->inner;
    visit->row = row;
    visit->region = PP_VISIT;
    visit->tag_scope = recorder->tags.used;
    visit->number = job->number;
    visit->job = job;
    visit->handle = handle;
    row->record->head.open_visits++;
    __atomic_signal_fence(__ATOMIC_RELEASE); /* for pp_recorder_repair */
    recorder->top = visit;
    return visit;
}

/* Opens a job and its first visit. The recorder has a spare job, and its top an `inner`. */
PP_INLINE struct pp_iteration *pp_job_begin(struct pp_recorder *recorder, struct pp_row *row,
                                            uint32_t caller)
{
    struct pp_job *job = recorder->spare_job;
    recorder->spare_job = NULL;
    job->region = row->region;
    job->caller = caller;
    job->inside = 1;
    job->has_limits = PP_LOAD(row->region->has_had_budget);
    if (PP_UNLIKELY(job->has_limits)) {
        recorder->top->inner->has_limits = true;
        pp_region_read_budgets(row->region, &job->limits);
    }
    job->number = __atomic_fetch_add(&row->region->record->jobs_begun, 1, __ATOMIC_RELAXED);
    PP_STORE(job->process, pp_session.description.process_id);
    uint64_t generation = PP_LOAD(job->state);
    PP_PUBLISH(job->state, generation | PP_JOB_OPEN | 1);
    struct pp_iteration *visit = pp_job_push_visit(recorder, row, job, generation | job->slot);
    visit->is_first_visit = true;
    return visit;
}

/* `now` is a time, or else an order. */
PP_INLINE void pp_job_note_begin(struct pp_iteration *visit, uint64_t now)
{
    visit->job->began = visit->began = now;
    visit->job->running = -now;
}

/* Notes the interval too, and returns as pp_iteration_note_time(). A thread's first job may have
 * any number. */
PP_INLINE bool pp_job_note_time(struct pp_iteration *visit, uint64_t ns)
{
    pp_job_note_begin(visit, ns);
    if (PP_LIKELY(visit->row->record->head.last_begin))
        return pp_iteration_note_time(visit, ns);
    visit->row->record->head.last_begin = ns;
    return false;
}

/* Ends a job that is no more than the top visit, and needs only to be counted; else false. */
PP_INLINE bool pp_job_end_quickly(struct pp_recorder *recorder, uint64_t handle, uint64_t cost)
{
    struct pp_iteration *visit = recorder->top;
    if (PP_UNLIKELY(visit->region != PP_VISIT || visit->handle != handle ||
                    visit->further_entries || visit->number < visit->row->first_ordinary_job ||
                    !pp_iteration_is_ordinary(visit, &cost, 1)))
        return false;
    struct pp_job *job = visit->job;
    uint64_t generation = handle & -PP_JOB_GENERATION;
    uint64_t alone = generation | PP_JOB_OPEN | 1;
    if (PP_UNLIKELY(!__atomic_compare_exchange_n(&job->state, &alone,
                                                 generation + PP_JOB_GENERATION, false,
                                                 __ATOMIC_ACQ_REL, __ATOMIC_RELAXED)))
        return false;
    struct pp_row *row = visit->row;
    struct pp_row_section *record = row->record;
    recorder->top = visit->outer;
    recorder->tags.used = visit->tag_scope;
    if (PP_UNLIKELY(!pp_histogram_add_quickly(&row->histogram, record->head.pending_bucket)))
        pp_row_settle_histogram(row);
    pp_row_note_bucket(record, cost);
    pp_figures_add(&record->metrics[0].figures, cost);
    record->head.open_visits--;
    record->head.jobs_ended++;
    if (PP_UNLIKELY(recorder->spare_job))
        pp_job_give_back(recorder->spare_job);
    recorder->spare_job = job;
    return true;
}

#endif
