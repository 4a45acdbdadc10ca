/* SPDX-License-Identifier: MIT */
/* One thread's open iterations. The host reads the counters and drives it:
 *
 *   begin:  pp_recorder_prepare, pp_recorder_open, then fill in `start`
 *   end:    pp_recorder_match; if pp_recorder_wants, pp_peaks_offer; pp_recorder_count;
 *           pp_recorder_close
 */
#ifndef PP_RECORDER_H
#define PP_RECORDER_H

#include "base/host.h"
#include "row.h"
#include "session.h"

enum { PP_MAX_DEPTH = 256 };

struct pp_iteration {
    struct pp_row *row;
    uint64_t number;
    uint64_t began;
    uint32_t region;
    uint32_t tag_scope;
    /* Iterations dropped right above this one, whose ends are still to come, and a filter of
     * their regions. */
    uint32_t dropped;
    uint32_t caller;
    uint64_t dropped_regions;
    void *tree;
    uint64_t start[PP_MAX_METRICS];
};

struct pp_recorder {
    struct pp_iteration *top; /* `open[0]` when nothing is open */
    struct pp_row *own_rows;
    uint32_t serial;
    char name[PP_THREAD_NAME_SIZE];
    struct pp_iteration open[PP_MAX_DEPTH + 1];
    struct pp_tags tags;
    struct pp_row *rows[PP_MAX_REGIONS + 1];
};

/* `recorder` is zeroed or retired. Serial 0 is the main thread; a NULL `name` is made from it. */
void pp_recorder_init(struct pp_recorder *recorder, uint32_t serial, const char *name);
void pp_recorder_rename(struct pp_recorder *recorder, const char *name);
/* The thread has ended; its figures stay. */
void pp_recorder_retire(struct pp_recorder *recorder);
/* In the child of a fork: the open iterations are the parent's, so their ends do nothing. */
void pp_recorder_forget(struct pp_recorder *recorder);

/* The thread's row, created if need be; NULL if the region cannot be measured. */
struct pp_row *pp_recorder_row(struct pp_recorder *recorder, uint32_t region);
/* Makes sure that an iteration can open, and returns its row, or NULL. */
struct pp_row *pp_recorder_prepare(struct pp_recorder *recorder, uint32_t region);
/* The iteration that an end of `region` means, made the top one; NULL if there is none. */
struct pp_iteration *pp_recorder_match(struct pp_recorder *recorder, uint32_t region);
/* Whether the top iteration is to be kept whole. */
bool pp_recorder_wants(struct pp_recorder *recorder, const uint64_t *values);
/* The top iteration, lacking what only the host knows. */
struct pp_detail pp_recorder_detail(const struct pp_recorder *recorder, const uint64_t *values);
/* Adds the top iteration to the figures; true if it passed the thread's maximum. */
bool pp_recorder_count(struct pp_recorder *recorder, const uint64_t *values);
void pp_recorder_cancel(struct pp_recorder *recorder, uint32_t region);

PP_INLINE size_t pp_recorder_depth(const struct pp_recorder *recorder)
{
    return (size_t)(recorder->top - recorder->open);
}

PP_INLINE bool pp_recorder_is_full(const struct pp_recorder *recorder)
{
    return recorder->top == &recorder->open[PP_MAX_DEPTH];
}

PP_INLINE struct pp_iteration *pp_recorder_open(struct pp_recorder *recorder, uint32_t region,
                                                struct pp_row *row)
{
    struct pp_iteration *iteration = ++recorder->top;
    iteration->row = row;
    iteration->region = region;
    iteration->tag_scope = recorder->tags.used;
    iteration->number = row->record->begun;
    PP_STORE(row->record->begun, iteration->number + 1);
    return iteration;
}

/* Notes the time of a begin, and the interval that it ends. */
PP_INLINE void pp_recorder_note_time(struct pp_iteration *iteration, uint64_t ns)
{
    struct pp_row_record *record = iteration->row->record;
    uint64_t interval = ns - record->last_begin;
    uint64_t number = iteration->number;
    record->last_begin = iteration->began = ns;
    if (PP_UNLIKELY(number < iteration->row->first_interval))
        return;
    record->recent_intervals[number % PP_RECENT_INTERVALS] = interval;
    if (PP_UNLIKELY(interval > record->longest_interval)) {
        record->longest_interval = interval;
        record->longest_interval_iteration = number;
    }
}

/* True if pp_row_count is all that the iteration needs. */
PP_INLINE bool pp_iteration_is_ordinary(const struct pp_iteration *iteration, uint64_t cost)
{
    const struct pp_row *row = iteration->row;
    return cost < row->peak_threshold && iteration->number < row->next_special &&
           row->record->epoch == PP_LOAD(pp_session.epoch);
}

PP_INLINE void pp_row_count(struct pp_row *row, const uint64_t *values, uint32_t metric_count)
{
    struct pp_row_record *record = row->record;
    if (PP_LIKELY(record->pending_bucket))
        pp_increase(&record->histogram[record->pending_bucket - 1], 1);
    PP_STORE(record->pending_bucket, pp_bucket(values[0]) + 1);
    for (uint32_t i = 0; i < metric_count; i++) {
        if (PP_UNLIKELY(values[i] > PP_LOAD(row->region->budgets[i])))
            PP_ADD(record->metrics[i].over_budget, 1);
        pp_figures_add(&record->metrics[i].figures, values[i]);
    }
}

/* For an iteration with no tree and nothing dropped above it. */
PP_INLINE void pp_recorder_pop(struct pp_recorder *recorder)
{
    struct pp_iteration *iteration = recorder->top--;
    recorder->tags.used = iteration->tag_scope;
    iteration->row->record->closed++;
}

void pp_recorder_close(struct pp_recorder *recorder);

PP_INLINE void pp_recorder_tag(struct pp_recorder *recorder, const char *key, enum pp_tag_type type,
                               const void *value)
{
    pp_tags_set(&recorder->tags, recorder->top->tag_scope, key, type, value);
}

#endif
