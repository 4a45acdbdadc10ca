/* SPDX-License-Identifier: MIT */
/* A running process's live file, as far as the watcher needs it. It is only read, and not trusted.
 */
#ifndef WAITS_LIVE_VIEW_H
#define WAITS_LIVE_VIEW_H

#include <sys/types.h>

#include "format/format.h"
#include "tools/report/util/basics.h"

struct live_view {
    int fd;
    char *bytes; /* it moves as it grows */
    size_t size;
    size_t scanned;
    struct pp_process_record process; /* as it was at first */
    /* Offsets, as size_t: */
    GArray *unpublished;
    GArray *threads;
    GArray *rows;
    GArray *peaks;
};

#define LIVE_RECORD(view, list, index)                                                             \
    ((const void *)((view)->bytes + g_array_index(list, size_t, index)))

/* Takes `fd`. The view is to be closed even if this fails. */
bool live_view_open(struct live_view *view, int fd);
void live_view_close(struct live_view *view);
/* Takes in the sections that were added since. */
void live_view_update(struct live_view *view);
uint64_t live_view_epoch(const struct live_view *view);
/* The process's own clock, which drifts from CLOCK_MONOTONIC: now, and at a recent time of that. */
uint64_t live_view_now(const struct live_view *view);
uint64_t live_view_time(const struct live_view *view, uint64_t monotonic);
/* The mean ns of a row's iterations; 0 if it has none yet. */
uint64_t live_view_mean_ns(const struct live_view *view, const struct pp_row_record *row);
uint64_t live_view_last_interval(const struct live_view *view, const struct pp_row_record *row);

static inline pid_t row_thread(const struct pp_row_record *row)
{
    return (pid_t)(PP_LOAD(row->thread_serial) & ~PP_THREAD_UNNAMED);
}

/* Whether its thread is inside an iteration or a job of its region. */
static inline bool row_is_open(const struct pp_row_record *row)
{
    return PP_LOAD(row->begun) != PP_LOAD(row->closed) || PP_LOAD(row->open_visits);
}

static inline uint64_t row_open_since(const struct pp_row_record *row)
{
    return MAX(PP_LOAD(row->last_begin), PP_LOAD(row->last_entry));
}

#endif
