/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "iterations.h"

#include "caches.h"
#include "region_tree.h"
#include "settings/settings.h"
#include "shadow_stack.h"

struct pp_iteration *pp_iteration_open(struct pp_recorder *lane, uint32_t region, uint32_t caller)
{
    static uint64_t order;
    struct pp_row *row = pp_recorder_prepare(lane, region);
    if (!row)
        return NULL;
    struct pp_iteration *iteration = pp_recorder_open(lane, region, row);
    iteration->began = order++;
    iteration->caller = caller;
    return iteration;
}

void pp_iteration_begin(struct pp_recorder *lane, uint32_t region, uint32_t frame, uint32_t caller)
{
    struct pp_iteration *iteration = pp_iteration_open(lane, region, caller);
    if (!iteration || pp_guest.instrumentation_off)
        return;
    pp_guest_read(iteration->start);
    iteration->tree = pp_track_open(pp_tree_of(iteration->row->region), frame);
    pp_caches_begin_iteration();
}

static void keep_whole(struct pp_recorder *lane, const uint64_t *values, uint32_t frame, bool keep)
{
    const struct pp_iteration *iteration = lane->top;
    struct pp_detail detail = pp_recorder_detail(lane, values);
    detail.stack = frame ? pp_shadow_stack_id(frame, 0) : iteration->caller;
    detail.nodes = pp_track_flatten(iteration->tree, &detail.node_count);
    pp_peaks_offer(iteration->row, &detail);
    if (keep)
        pp_peaks_keep(iteration->row, &detail);
}

struct pp_ending pp_iteration_end(struct pp_recorder *lane, uint32_t frame, bool keep)
{
    struct pp_iteration *iteration = lane->top;
    struct pp_track *track = iteration->tree;
    const struct pp_region *region = iteration->row->region;
    struct pp_ending ending = {
        .iteration = iteration->number, .region = region->name, .thread = lane->name};
    if (!track || (pp_guest.instrumentation_off && !keep)) {
        pp_incident(PP_NOT_INSTRUMENTED, region);
        pp_recorder_close(lane);
        return ending;
    }
    uint64_t values[PP_MAX_METRICS] = {0};
    pp_guest_read(values);
    for (unsigned counter = 0; counter < PP_COUNTERS; counter++)
        values[counter] -= iteration->start[counter];
    ending.cost = values[PP_PRIMARY] = pp_track_time(track, pp_guest_count(PP_PRIMARY));
    pp_track_finish(track);
    if (pp_recorder_wants(lane, values) || keep)
        keep_whole(lane, values, frame, keep);
    ending.new_maximum = pp_recorder_count(lane, values);
    if (iteration->number >= pp_settings.warmup)
        pp_tree_commit(track, region);
    pp_recorder_close(lane);
    return ending;
}
