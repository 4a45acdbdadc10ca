/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "iterations.h"

#include "engine/capture.h"
#include "fibers.h"
#include "vgtool/cost_model/caches.h"
#include "vgtool/hazards/hazards.h"
#include "vgtool/spins/polls.h"
#include "vgtool/workers/workers.h"

static uint64_t lasting_doubts; /* a bit for each incident */
_Static_assert(PP_INCIDENT_KINDS <= 64, "they fit that word");

void pp_iterations_doubt(enum pp_incident doubt)
{
    if (!pp_running.guest.freezes)
        pp_running_doubt(doubt);
}

void pp_iterations_doubt_last(enum pp_incident doubt)
{
    if (pp_running.last_region && !pp_running.guest.tracks)
        pp_incident(doubt, pp_running.last_region);
}

void pp_iterations_doubt_for_good(enum pp_incident doubt)
{
    lasting_doubts |= (uint64_t)1 << doubt;
}

static void record_doubts(const struct pp_iteration *iteration)
{
    for (enum pp_incident doubt = 0; doubt < PP_INCIDENT_KINDS; doubt++)
        if (pp_running.doubted_at[doubt] > iteration->began || lasting_doubts >> doubt & 1 ||
            (doubt == PP_UNCLEAR_WORKER && iteration->region != PP_VISIT &&
             pp_running.plain_ones_doubted_at > iteration->began))
            pp_incident(doubt, iteration->row->region);
}

struct pp_iteration *pp_iteration_open(struct pp_recorder *recorder, uint32_t region,
                                       uint32_t caller)
{
    struct pp_row *row = pp_recorder_prepare(recorder, region);
    if (!row)
        return NULL;
    struct pp_iteration *iteration = pp_recorder_begin(recorder, region, row);
    iteration->began = pp_iteration_order++;
    iteration->caller = caller;
    return iteration;
}

void pp_iteration_start(struct pp_iteration *iteration, uint32_t frame)
{
    if (pp_running.callgrind.instrumentation_off)
        return;
    pp_hazards_note_symbols();
    pp_running.spin.clock_reads.place = 0;
    pp_counters_read(&pp_running.guest, iteration->start);
    iteration->attachment =
        pp_track_open(&pp_running.guest, pp_tree_of(iteration->row->region), frame);
    if (iteration->region != PP_VISIT || iteration->is_first_visit)
        pp_caches_begin_iteration();
}

struct pp_iteration *pp_iteration_begin(struct pp_recorder *recorder, uint32_t region,
                                        uint32_t frame, uint32_t caller)
{
    pp_fiber_cover_iterations(region);
    pp_workers_before_begin();
    struct pp_iteration *iteration = pp_iteration_open(recorder, region, caller);
    if (iteration)
        pp_iteration_start(iteration, frame);
    return iteration;
}

bool pp_iteration_stop(struct pp_recorder *recorder, struct pp_iteration *iteration, bool keep,
                       uint64_t *values)
{
    struct pp_track *track = iteration->attachment;
    if (!track || (pp_running.callgrind.instrumentation_off && !keep)) {
        pp_recorder_lift(recorder, iteration);
        pp_recorder_drop(recorder, PP_NOT_INSTRUMENTED);
        return false;
    }
    if (PP_UNLIKELY(pp_running.spin.trial_end))
        pp_polls_note_leaving();
    pp_workers_before_end();
    if (PP_UNLIKELY(pp_running.last_doubt > iteration->began || lasting_doubts))
        record_doubts(iteration);
    pp_running.last_region = iteration->row->region;
    pp_counters_read(&pp_running.guest, values);
    for (unsigned counter = 0; counter < PP_COUNTERS; counter++)
        values[counter] -= iteration->start[counter];
    values[PP_PRIMARY] = pp_track_time(track, pp_counter_value(&pp_running.guest, PP_PRIMARY));
    pp_track_finish(track);
    return true;
}

struct pp_ending pp_iteration_record(struct pp_recorder *recorder, uint32_t frame, bool keep,
                                     const uint64_t *values)
{
    const struct pp_iteration *iteration = recorder->top;
    struct pp_ending ending = {.cost = values[PP_PRIMARY],
                               .iteration = iteration->number,
                               .region = iteration->row->region->name,
                               .thread = recorder->name};
    ((struct pp_track *)iteration->attachment)->end_frame = frame;
    ending.new_maximum = pp_recorder_end(recorder, values, keep);
    pp_workers_after_end();
    return ending;
}

struct pp_ending pp_iteration_end(struct pp_recorder *recorder, uint32_t frame, bool keep)
{
    uint64_t values[PP_MAX_METRICS] = {0};
    if (!pp_iteration_stop(recorder, recorder->top, keep, values))
        return (struct pp_ending){0};
    return pp_iteration_record(recorder, frame, keep, values);
}
