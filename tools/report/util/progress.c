/* SPDX-License-Identifier: MIT */
#include "progress.h"

#include <stdio.h>
#include <unistd.h>

/* Work is long once it has taken this time, or if it has this many steps. */
enum { LONG_MICROSECONDS = 500000, MANY_STEPS = 100, NOT_SHOWN = -1 };

static struct {
    const char *what;
    guint depth;
    guint steps;
    guint steps_done;
    gint64 began;
    bool is_watched;
    int percent;
} work = {.percent = NOT_SHOWN};

static bool is_watched(void)
{
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return isatty(STDERR_FILENO) && (foreground < 0 || foreground == getpgrp()) &&
           g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

void progress_begin(const char *what, guint steps)
{
    if (work.depth++)
        return;
    work.what = what;
    work.steps = MAX(steps, 1);
    work.steps_done = 0;
    work.began = g_get_monotonic_time();
    work.is_watched = is_watched();
}

void progress_at(uint64_t done, uint64_t total)
{
    if (!work.depth || !work.is_watched)
        return;
    double steps = work.steps_done + (double)done / (double)MAX(total, 1);
    int percent = (int)MIN(100 * steps / work.steps, 99);
    if (percent <= work.percent ||
        (work.steps < MANY_STEPS && g_get_monotonic_time() - work.began < LONG_MICROSECONDS))
        return;
    work.percent = percent;
    fprintf(stderr, "\r%s: %d%%\033[K", work.what, percent);
}

void progress_erase(void)
{
    if (work.percent != NOT_SHOWN)
        fputs("\r\033[K", stderr);
    work.percent = NOT_SHOWN;
}

void progress_end(void)
{
    work.steps_done++;
    if (--work.depth == 0)
        progress_erase();
}
