/* SPDX-License-Identifier: MIT */
/* One region on one thread: its figures, and all else that is kept of its iterations. Only the
 * thread that owns a row writes it. */
#ifndef PP_ROW_H
#define PP_ROW_H

#include "format/requests.h"
#include "histogram.h"
#include "log.h"
#include "peaks.h"
#include "recorder/capture/region.h"

/* Over a year: a longer time comes from a clock that was reset. */
#define PP_LONGEST_NS ((uint64_t)1 << 55)

/* The record with its arrays, at places that the compiler knows. */
struct pp_row_section {
    struct pp_row_record head;
    uint64_t recent_intervals[PP_RECENT_INTERVALS];
    struct pp_metric_figures metrics[]; /* and behind them, the totals of its parts */
};

struct pp_row {
    struct pp_row_section *record;
    struct pp_region *region;
    uint64_t next_special;   /* the first iteration that is warm-up, kept or logged */
    uint64_t first_interval; /* the first iteration whose begin ends an interval that counts */
    uint64_t events_seen;    /* the host's count of switches and faults, at the last begin */
    struct pp_peaks peaks;
    struct pp_histogram histogram;
    struct pp_log log;
    struct pp_part_home as_part;
    uint64_t first_ordinary_job; /* from which on none is warm-up, kept or logged */
    /* Other threads write these, and `next_special`, when they end what they never began. */
    uint64_t first_trusted;
    uint64_t ended_elsewhere;
    struct pp_callers *callers; /* this and the next are NULL unless they were asked for */
    struct pp_samples *samples;
    struct pp_row *next_of_region;
    struct pp_row *next_of_thread; /* or the next unused row */
    /* The thread's totals at the last begin; and what came between begin `explained` and the one
     * before. A begin that sets neither has had nothing. */
    struct pp_evidence at_begin;
    struct pp_evidence in_interval;
    uint64_t explained;
};

/* These take the lock. */
struct pp_row *pp_row_acquire(struct pp_region *region, const char *thread, uint32_t serial);
/* The thread has ended. */
void pp_row_retire(struct pp_row *row);
void pp_rows_summarise(const struct pp_region *region, struct pp_stats *stats);

void pp_rows_forget(void);
/* Forgets what was measured before the last reset. */
void pp_row_clear(struct pp_row *row);
/* Gives the histogram the last iteration. */
void pp_row_settle_histogram(struct pp_row *row);

/* Notes the time of begin `number`, which ends an interval that counts; true if that was ranked. */
bool pp_row_note_begin(struct pp_row *row, uint64_t number, uint64_t ns);

/* The same, if the interval is not among the longest; else false. The floor is 0 until intervals
 * count. */
PP_INLINE bool pp_row_note_begin_quickly(struct pp_row *row, uint64_t number, uint64_t ns)
{
    struct pp_row_section *record = row->record;
    uint64_t interval = ns - record->head.last_begin;
    if (PP_UNLIKELY(interval > record->head.interval_floor))
        return false;
    record->head.last_begin = ns;
    record->recent_intervals[number % PP_RECENT_INTERVALS] = interval;
    return true;
}

/* Once the histogram has the last iteration. */
PP_INLINE void pp_row_note_bucket(struct pp_row_section *record, uint64_t cost)
{
    PP_STORE(record->head.pending_bucket, pp_bucket(cost) + 1);
}

PP_INLINE void pp_row_count_nested(struct pp_row_record *head, uint32_t outer_region, uint64_t cost)
{
    head->nested_cost += cost;
    if (PP_UNLIKELY(head->outer_region != outer_region))
        head->outer_region = head->outer_region ? PP_SEVERAL_REGIONS : outer_region;
}

#endif
