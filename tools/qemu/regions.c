/* SPDX-License-Identifier: MIT */
#include "regions.h"

#include "ending.h"
#include "engine/capture.h"

static uint64_t limit;
static uint64_t ended[PP_MAX_REGIONS];

/* The count of instructions at which a limit was reached. */
static uint64_t limit_reached_at = UINT64_MAX;

static bool has_earlier_iteration(struct pp_recorder *recorder)
{
    PP_FOR_EACH_OPEN (open, recorder)
        if (open->began < limit_reached_at)
            return true;
    return false;
}

static bool cancel_open(struct pp_recorder *recorder)
{
    while (pp_recorder_is_inside(recorder))
        pp_recorder_cancel(recorder, recorder->top->region);
    return false;
}

/* Iterations that are open at a limit run to their ends, lest the worst be cut off. One that takes
 * too long over that stays open, and fails the gate. */
static void heed_limits(uint32_t region)
{
    enum { MOST_FURTHER = 100000, MOST_SECONDS = 10 };
    static uint64_t further;
    if (PP_LIKELY(++ended[region] != limit && !time_is_up() && !further))
        return;
    if (further++ == 0) {
        limit_reached_at = cpu.instructions;
        end_after(MOST_SECONDS);
    }
    if (!any_recorder(has_earlier_iteration)) {
        any_recorder(cancel_open);
        end_at_limit();
    }
    if (further == MOST_FURTHER)
        end_at_limit();
}

static struct pp_iteration *begin(struct pp_recorder *recorder, uint32_t region, uint32_t frame,
                                  uint32_t caller)
{
    struct pp_row *row = pp_recorder_prepare(recorder, region);
    if (!row)
        return NULL;
    struct pp_iteration *iteration = pp_recorder_begin(recorder, region, row);
    iteration->began = cpu.instructions;
    iteration->caller = caller;
    pp_counters_read(&cpu.task->guest, iteration->start);
    iteration->attachment = pp_track_open(&cpu.task->guest, pp_tree_of(row->region), frame);
    return iteration;
}

static void end_top(struct pp_recorder *recorder, uint32_t frame)
{
    const struct pp_iteration *iteration = recorder->top;
    uint32_t region = iteration->region;
    struct pp_track *track = iteration->attachment;
    uint64_t values[PP_MAX_METRICS] = {0};
    pp_counters_read(track->thread, values);
    for (unsigned counter = 0; counter < PP_COUNTERS; counter++)
        values[counter] -= iteration->start[counter];
    pp_track_finish(track);
    track->end_frame = frame;
    pp_recorder_end(recorder, values, false);
    heed_limits(region);
}

/* Interrupts share a recorder, in which those that this one interrupted have iterations too. */
static bool is_of_this_level(const struct pp_iteration *iteration)
{
    return ((const struct pp_track *)iteration->attachment)->root.frame >= cpu.level->boundary;
}

static const struct pp_iteration *find_open(const struct pp_recorder *recorder, uint32_t region)
{
    PP_FOR_EACH_OPEN (open, recorder)
        if (open->region == region)
            return open;
    return NULL;
}

void region_begin(uint32_t region)
{
    const struct pp_guest_thread *guest = &cpu.task->guest;
    begin(running_recorder(BY_MARKER), region, guest->api_frame - 1,
          pp_shadow_stack_id(guest, guest->api_frame, 0));
}

void region_end(uint32_t region, bool cancels)
{
    struct pp_recorder *recorder = running_recorder(BY_MARKER);
    const struct pp_iteration *open = find_open(recorder, region);
    if (open && !is_of_this_level(open))
        pp_incident(PP_END_WITHOUT_BEGIN, pp_region_at(region));
    else if (cancels)
        pp_recorder_cancel(recorder, region);
    else if (pp_recorder_match(recorder, region))
        end_top(recorder, cpu.task->guest.api_frame);
}

void regions_leave_handler(void)
{
    for (; cpu.level->pauses; cpu.level->pauses--)
        pp_counters_thaw(&cpu.task->guest);
    struct pp_recorder *recorder = running_recorders()->of[BY_MARKER];
    while (recorder && pp_recorder_is_inside(recorder) && is_of_this_level(recorder->top))
        pp_recorder_drop(recorder, PP_LEFT_OPEN);
}

static bool enter_function(struct pp_guest_thread *guest, struct pp_function *called)
{
    struct function *function = (struct function *)called;
    if (function->region == PP_NO_REGION)
        function->region = pp_region_index(function->region_name);
    struct pp_recorder *recorder = running_recorder(BY_FUNCTION);
    const struct pp_iteration *open = find_open(recorder, function->region);
    if (open && is_of_this_level(open))
        return false;
    open = begin(recorder, function->region, guest->depth,
                 pp_shadow_stack_id(guest, guest->depth, called->code));
    if (open && function->lacks_beginning)
        pp_incident(PP_INLINED_CALLS, open->row->region);
    return true;
}

static void leave_function(struct pp_guest_thread *guest, struct pp_function *called, bool returned)
{
    (void)guest, (void)returned;
    struct pp_recorder *recorder = running_recorder(BY_FUNCTION);
    if (pp_recorder_match(recorder, ((struct function *)called)->region))
        end_top(recorder, 0);
}

void regions_start(uint64_t iteration_limit)
{
    limit = iteration_limit;
    pp_driver.region_entered = enter_function;
    pp_driver.region_left = leave_function;
}
