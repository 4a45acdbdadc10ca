/* SPDX-License-Identifier: MIT */
/* One region on one thread: its figures, and the slots for whole iterations. Only the thread that
 * owns a row writes it. */
#ifndef PP_ROW_H
#define PP_ROW_H

#include "region.h"
#include "tags.h"

enum { PP_CALLER_BUCKETS = 32 };

struct pp_caller;

struct pp_kept_slot {
    struct pp_keep_setting *setting; /* NULL for a slot that the host asked for */
    struct pp_peak_record *record;
    struct pp_kept_slot *next;
};

struct pp_row {
    struct pp_row_record *record;
    struct pp_region *region;
    uint64_t peak_threshold; /* the least cost that makes a peak */
    uint64_t time_threshold; /* the least time that makes the slowest iteration */
    uint64_t next_special;   /* the first iteration that is warm-up, kept or logged */
    uint64_t first_interval; /* the first iteration whose begin ends an interval that counts */

    struct pp_peak_record **peaks; /* costliest first, then one spare to write into */
    uint32_t peak_count;
    struct pp_peak_record *slowest[2];
    struct pp_peak_record *samples;
    struct pp_kept_slot *kept; /* by iteration */
    struct pp_kept_slot *next_kept;

    struct pp_log_record **log;
    uint32_t log_pages;
    uint64_t logged;

    struct pp_caller *callers[PP_CALLER_BUCKETS];
    uint32_t caller_count;

    struct pp_row *next_of_region;
    struct pp_row *next_of_thread; /* or the next unused row */
};

/* All that is known of an iteration that is kept whole. */
struct pp_detail {
    uint64_t iteration;
    uint64_t began;
    const uint64_t *values;
    const char *thread;
    const struct pp_tags *tags;
    const struct pp_evidence *evidence; /* may be NULL */
    const struct pp_path_node *nodes;
    uint32_t node_count;
    bool sampled;
    uint32_t stack;
    uint32_t dump;
};

struct pp_stats {
    struct pp_figures figures;
    uint64_t over_budget;
    uint64_t percentiles[4]; /* 50, 90, 99, 99.9 */
};

/* These take the lock. */
struct pp_row *pp_row_acquire(struct pp_region *region, const char *thread, uint32_t serial);
/* The thread has ended. */
void pp_row_retire(struct pp_row *row);
void pp_rows_summarise(const struct pp_region *region, struct pp_stats *stats);

void pp_rows_forget(void);
/* Forgets what was measured before the last reset. */
void pp_row_clear(struct pp_row *row);
/* Takes the lock the first time that it sees `stack`. */
void pp_row_add_caller(struct pp_row *row, uint32_t stack, uint64_t cost);

/* peaks.c */
bool pp_peaks_create(struct pp_row *row);
void pp_peaks_clear(struct pp_row *row);
bool pp_peaks_want_kept(struct pp_row *row, uint64_t iteration);
/* Stores the iteration in each slot that it has earned. Returns the `dump` that no slot needs any
 * longer, or 0. */
uint32_t pp_peaks_offer(struct pp_row *row, const struct pp_detail *detail);
/* Keeps it whatever its cost. Takes the lock. */
void pp_peaks_keep(struct pp_row *row, const struct pp_detail *detail);
void pp_peaks_fold(struct pp_row *into, struct pp_row *from);

/* log.c */
bool pp_log_create(struct pp_row *row);
void pp_log_clear(struct pp_row *row);
void pp_log_add(struct pp_row *row, uint64_t iteration, uint64_t began, const uint64_t *values,
                const struct pp_tags *tags);

#endif
