/* SPDX-License-Identifier: MIT */
#include "marks.h"

#include <errno.h>
#include <peakprof.h>
#include <string.h>

#include "edges.h"

/* Handles are even, as the header takes an odd one for a backend that is off. */
static uint64_t handles[2];
#define COUNTED ((peakprof_region *)&handles[0])
#define IGNORED ((peakprof_region *)&handles[1])

static const char *chosen;
static bool is_used;
static bool is_running;
static int depth;
static int pauses;

static void update(void)
{
    pp_edges_count = is_running && !pauses && (depth > 0 || !is_used);
}

void pp_marks_choose(const char *name)
{
    chosen = name;
    is_used = true;
}

void pp_marks_begin_run(void)
{
    depth = pauses = 0;
    is_running = true;
    update();
}

void pp_marks_end_run(void)
{
    is_running = false;
    pp_edges_close(!is_used);
}

bool pp_marks_are_used(void)
{
    return is_used;
}

peakprof_region *peakprof_region_get(const char *name)
{
    return name && (!chosen || strcmp(name, chosen) == 0) ? COUNTED : IGNORED;
}

void peakprof_region_begin(peakprof_region *region)
{
    if (region != COUNTED || !is_running)
        return;
    if (!is_used)
        pp_edges_close(false);
    is_used = true;
    depth++;
    update();
}

static void leave(const peakprof_region *region, bool is_kept)
{
    if (region != COUNTED || depth <= 0)
        return;
    if (--depth == 0)
        pp_edges_close(is_kept);
    update();
}

uint64_t peakprof_region_end(peakprof_region *region)
{
    leave(region, true);
    return 0;
}

void peakprof_region_cancel(peakprof_region *region)
{
    leave(region, false);
}

void peakprof_pause(void)
{
    pauses++;
    update();
}

void peakprof_resume(void)
{
    pauses -= pauses > 0;
    update();
}

peakprof_region *peakprof_begin_named(peakprof_region **site, const char *name)
{
    (void)site;
    peakprof_region *region = peakprof_region_get(name);
    peakprof_region_begin(region);
    return region;
}

uint64_t peakprof_end_named(peakprof_region **site, const char *name)
{
    (void)site;
    return peakprof_region_end(peakprof_region_get(name));
}

peakprof_region *peakprof_begin_scope(peakprof_region **site, const char *name,
                                      peakprof_region **scope)
{
    (void)scope;
    return peakprof_begin_named(site, name);
}

void peakprof_end_scope(peakprof_region **region)
{
    peakprof_region_end(*region);
}

/* Each of a job's visits is an iteration. */
void peakprof_job_enter(peakprof_job job)
{
    if (job)
        peakprof_region_begin(COUNTED);
}

void peakprof_job_leave(peakprof_job job)
{
    if (job)
        leave(COUNTED, true);
}

peakprof_job peakprof_job_begin(peakprof_region *region)
{
    peakprof_job_enter(region == COUNTED);
    return region == COUNTED;
}

uint64_t peakprof_job_end(peakprof_job job)
{
    peakprof_job_leave(job);
    return 0;
}

void peakprof_job_cancel(peakprof_job job)
{
    if (job)
        leave(COUNTED, false);
}

/* A search records nothing, so the rest is as with the backend off. */
/* clang-format off */
void peakprof_thread_register(const char *name) { (void)name; }
void peakprof_thread_unregister(void) {}
void peakprof_tag_int(const char *key, int64_t value) { (void)key, (void)value; }
void peakprof_tag_double(const char *key, double value) { (void)key, (void)value; }
void peakprof_tag_string(const char *key, const char *value) { (void)key, (void)value; }
int peakprof_region_set_budget(peakprof_region *region, const char *metric, uint64_t limit) { (void)region, (void)metric, (void)limit; return 0; }
void peakprof_on_peak(peakprof_peak_callback callback, void *context) { (void)callback, (void)context; }
const char *peakprof_backend_name(void) { return "off"; }
const char *peakprof_metric_name(void) { return "none"; }
void peakprof_reset(void) {}
int peakprof_dump(const char *path) { (void)path; return -ENODATA; }
int peakprof_region_get_stats(peakprof_region *region, peakprof_stats *stats) { (void)region, (void)stats; return -ENODATA; }
/* clang-format on */
