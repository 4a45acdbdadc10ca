/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "iterations.h"

#include "engine/capture.h"
#include "settings/settings.h"
#include "vgtool/cost_model/caches.h"

void pp_host_release_tree(struct pp_iteration *iteration)
{
    pp_track_close(iteration->tree);
}

struct pp_iteration *pp_iteration_open(struct pp_recorder *recorder, uint32_t region,
                                       uint32_t caller)
{
    static uint64_t order;
    struct pp_row *row = pp_recorder_prepare(recorder, region);
    if (!row)
        return NULL;
    struct pp_iteration *iteration = pp_recorder_open(recorder, region, row);
    iteration->began = order++;
    iteration->caller = caller;
    return iteration;
}

void pp_iteration_begin(struct pp_recorder *recorder, uint32_t region, uint32_t frame,
                        uint32_t caller)
{
    struct pp_iteration *iteration = pp_iteration_open(recorder, region, caller);
    if (!iteration || pp_running.callgrind.instrumentation_off)
        return;
    pp_counters_read(&pp_running.guest, iteration->start);
    iteration->tree = pp_track_open(&pp_running.guest, pp_tree_of(iteration->row->region), frame);
    pp_caches_begin_iteration();
}

static void keep_whole(struct pp_recorder *recorder, const uint64_t *values, uint32_t frame,
                       bool keep)
{
    const struct pp_iteration *iteration = recorder->top;
    struct pp_detail detail = pp_recorder_detail(recorder, values);
    detail.stack = frame ? pp_shadow_stack_id(&pp_running.guest, frame, 0) : iteration->caller;
    detail.nodes = pp_track_flatten(iteration->tree, &detail.node_count);
    pp_peaks_offer(iteration->row, &detail);
    if (keep)
        pp_peaks_keep(iteration->row, &detail);
}

struct pp_ending pp_iteration_end(struct pp_recorder *recorder, uint32_t frame, bool keep)
{
    struct pp_iteration *iteration = recorder->top;
    struct pp_track *track = iteration->tree;
    const struct pp_region *region = iteration->row->region;
    struct pp_ending ending = {
        .iteration = iteration->number, .region = region->name, .thread = recorder->name};
    if (!track || (pp_running.callgrind.instrumentation_off && !keep)) {
        pp_incident(PP_NOT_INSTRUMENTED, region);
        pp_recorder_close(recorder);
        return ending;
    }
    uint64_t values[PP_MAX_METRICS] = {0};
    pp_counters_read(&pp_running.guest, values);
    for (unsigned counter = 0; counter < PP_COUNTERS; counter++)
        values[counter] -= iteration->start[counter];
    ending.cost = values[PP_PRIMARY] =
        pp_track_time(track, pp_counter_value(&pp_running.guest, PP_PRIMARY));
    pp_track_finish(track);
    if (pp_recorder_wants(recorder, values) || keep)
        keep_whole(recorder, values, frame, keep);
    ending.new_maximum = pp_recorder_count(recorder, values);
    if (iteration->number >= pp_settings.warmup)
        pp_track_commit(track, region);
    pp_recorder_close(recorder);
    return ending;
}
