/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "jobs.h"

#include "engine/bundle.h"
#include "engine/capture.h"
#include "recorder/jobs/jobs.h"
#include "vgtool/workers/workers.h"

static const struct pp_function whole_job = {.code = PP_CODE_JOB};

static void gather(struct pp_gathered *into, struct pp_recorder *recorder,
                   const struct pp_iteration *visit)
{
    (void)recorder;
    struct pp_track *track = visit->attachment;
    if (!into->attachment)
        into->attachment = PP_NEW(struct pp_bundle, 1);
    if (!track->root.function)
        track->root.function = &whole_job;
    pp_bundle_add(into->attachment, track);
}

static void discard(void *bundle)
{
    pp_bundle_free(bundle);
    pp_driver_free(bundle);
}

/* One thread runs at a time, so none ever leaves a note. */
static const struct pp_job_hooks hooks = {gather, NULL, discard};

uint64_t pp_tool_job_begin(struct pp_recorder *recorder, uint32_t region, uint32_t frame,
                           uint32_t caller)
{
    struct pp_row *row = pp_job_prepare(recorder, region, &hooks);
    if (!row)
        return 0;
    pp_workers_before_begin();
    struct pp_iteration *visit = pp_job_begin(recorder, row, caller);
    pp_job_note_begin(visit, pp_iteration_order++);
    pp_iteration_start(visit, frame);
    return visit->handle;
}

void pp_tool_job_enter(struct pp_recorder *recorder, uint64_t handle, uint32_t frame)
{
    struct pp_job *job = pp_job_hold(recorder, handle);
    if (job)
        pp_workers_before_begin();
    struct pp_iteration *visit = job ? pp_job_enter(recorder, job, handle) : NULL;
    if (!visit)
        return;
    uint64_t now = pp_iteration_order++;
    pp_job_note_entry(visit, now, now);
    pp_iteration_start(visit, frame);
}

void pp_tool_job_leave(struct pp_recorder *recorder, uint64_t handle)
{
    uint64_t values[PP_MAX_METRICS] = {0};
    struct pp_iteration *visit = pp_job_visit_to_leave(recorder, handle);
    if (visit && pp_iteration_stop(recorder, visit, false, values))
        pp_job_leave(recorder, visit, values, 0);
}

struct pp_ending pp_tool_job_end(struct pp_recorder *recorder, uint64_t handle, uint32_t frame)
{
    uint64_t values[PP_MAX_METRICS] = {0};
    struct pp_iteration *visit = pp_job_visit(recorder, handle);
    if (visit && !pp_iteration_stop(recorder, visit, false, values))
        visit = NULL;
    struct pp_job *job = pp_job_close(recorder, handle, visit, values, 0);
    if (!job)
        return (struct pp_ending){0};
    struct pp_track *track = pp_track_open(&pp_running.guest, pp_tree_of(job->region), 0);
    pp_track_graft(track, job->gathered.attachment);
    pp_job_free(recorder, job);
    pp_track_finish(track);
    track->root.function = &whole_job;
    recorder->top->attachment = track;
    return pp_iteration_record(recorder, frame, false, values);
}
