/* SPDX-License-Identifier: MIT */
#include "shadow_stack.h"

#include "track.h"

/* A boundary's stack pointer lies above any that the function on top of it returns with. */
enum { SIGNAL_MARGIN = 16, FIBER_MARGIN = 32 };

uint64_t pp_calls_timed;

struct pp_shadow_frame *pp_frame_push(struct pp_guest_thread *thread, struct pp_function *function,
                                      pp_address resume, pp_address sp)
{
    if (PP_UNLIKELY(pp_frames_are_full(thread))) {
        thread->capacity *= 2;
        PP_RESIZE(thread->frames, thread->capacity);
        thread->top = &thread->frames[thread->depth];
    }
    return pp_frame_push_in_room(thread, function, resume, sp, false);
}

void pp_frame_enter_tracks(struct pp_guest_thread *thread, uint64_t count)
{
    for (struct pp_track *track = thread->growing_tracks; track; track = track->next)
        pp_track_enter(track, thread->top->function, thread->top->resume, thread->depth, count);
}

void pp_frame_leave_tracks(struct pp_guest_thread *thread)
{
    uint64_t count = pp_counter_value(thread, PP_PRIMARY);
    for (struct pp_track *track = thread->tracks; track; track = track->next) {
        pp_track_make_room(track);
        pp_track_leave(track, thread->depth, count);
    }
}

static void note_entry(struct pp_guest_thread *thread)
{
    for (unsigned counter = 0; counter < PP_INLINE_COUNTERS; counter++)
        thread->top->entered[counter] = pp_counter_value(thread, counter);
}

/* Takes back the call instruction, and any stub and binding since. */
static void enter_api(struct pp_guest_thread *thread, bool through_stub)
{
    if (thread->api_frame)
        return;
    if (!through_stub)
        note_entry(thread);
    bool counting = thread->freezes == 0;
    if (pp_driver.instruction_counter == PP_PRIMARY)
        pp_stretches_charge_call(thread, thread->top->resume, -1);
    pp_counters_freeze(thread);
    for (unsigned i = 0; i < PP_INLINE_COUNTERS && counting; i++)
        thread->frozen_at[i] = thread->top->entered[i] - (i == pp_driver.instruction_counter);
    thread->top->flags = PP_FRAME_API;
    thread->api_frame = thread->depth;
}

void pp_frame_start(struct pp_guest_thread *thread)
{
    struct pp_shadow_frame *frame = thread->top;
    uint32_t kind = frame->function->flags;
    bool through_stub = frame->flags & PP_FRAME_STUB;
    if (kind & PP_FUNCTION_STUB) {
        if (!through_stub)
            note_entry(thread);
        frame->flags = PP_FRAME_STUB;
        return;
    }
    frame->flags = 0;
    if (PP_UNLIKELY(kind & PP_FUNCTION_API)) {
        enter_api(thread, through_stub);
        return;
    }
    pp_frame_enter_tracks(thread, pp_counter_value(thread, PP_PRIMARY));
    if (PP_UNLIKELY(kind & PP_FUNCTION_REGION) && pp_driver.region_entered(thread, frame->function))
        frame->flags = PP_FRAME_REGION;
    if (PP_UNLIKELY(pp_driver.times_every_call)) {
        frame->entered[PP_PRIMARY] = pp_counter_value(thread, PP_PRIMARY);
        frame->entered[PP_SECONDARY] = ++pp_calls_timed;
        frame->flags |= PP_FRAME_TIMED;
    }
}

static void end_signal(struct pp_guest_thread *thread)
{
    thread->api_frame = thread->top->interrupted_api;
    if (thread->api_frame)
        pp_counters_freeze(thread);
    /* Should the stub lead into peakprof, the handler's cost must not be taken back with it. */
    struct pp_shadow_frame *interrupted = thread->top - 1;
    for (unsigned i = 0; i < PP_INLINE_COUNTERS && interrupted->flags & PP_FRAME_STUB; i++)
        interrupted->entered[i] =
            pp_counter_value(thread, i) + (i == pp_driver.instruction_counter);
}

static void end_flagged_frame(struct pp_guest_thread *thread, bool returned)
{
    const struct pp_shadow_frame *frame = thread->top;
    if (frame->flags & PP_FRAME_REGION)
        pp_driver.region_left(thread, frame->function, returned);
    if (frame->flags & PP_FRAME_TIMED) {
        uint64_t raw_cost = pp_counter_value(thread, PP_PRIMARY) - frame->entered[PP_PRIMARY];
        pp_driver.call_timed(thread, raw_cost / pp_driver.primary_divisor,
                             frame->entered[PP_SECONDARY]);
    }
    if (frame->flags & PP_FRAME_RESOLVER) {
        thread->resolvers--;
        pp_update_growing_tracks(thread);
    }
    if (frame->flags & PP_FRAME_API) {
        thread->api_frame = 0;
        pp_counters_thaw(thread);
    }
    if (frame->flags & PP_FRAME_SIGNAL)
        end_signal(thread);
    if (frame->flags & PP_FRAME_FIBER && pp_driver.fiber_left)
        pp_driver.fiber_left(thread->depth);
}

void pp_frames_pop_to(struct pp_guest_thread *thread, uint32_t depth, bool returned)
{
    for (; thread->depth > depth; thread->top--, thread->depth--) {
        if (PP_UNLIKELY(thread->top->flags))
            end_flagged_frame(thread, returned);
        pp_frame_leave_tracks(thread);
    }
}

uint32_t pp_frames_find(const struct pp_guest_thread *thread, uint32_t flags)
{
    uint32_t depth = thread->depth;
    while (depth && !(thread->frames[depth].flags & flags))
        depth--;
    return depth;
}

void pp_fiber_start(struct pp_guest_thread *thread, struct pp_function *function, pp_address sp)
{
    pp_frame_push(thread, NULL, 0, sp + FIBER_MARGIN)->flags = PP_FRAME_FIBER;
    pp_frame_push(thread, function, 0, sp);
    if (pp_driver.fiber_entered)
        pp_driver.fiber_entered(thread->depth - 1, NULL);
    pp_frame_start(thread);
}

void pp_signal_deliver(struct pp_guest_thread *thread, pp_address address)
{
    struct pp_shadow_frame *boundary = pp_frame_push(thread, NULL, address + 1, 0);
    boundary->flags = PP_FRAME_SIGNAL;
    boundary->interrupted_api = thread->api_frame;
    if (thread->api_frame)
        pp_counters_thaw(thread);
    thread->api_frame = 0;
}

void pp_signal_enter_handler(struct pp_guest_thread *thread, pp_address entry, pp_address sp)
{
    thread->top->sp = sp + SIGNAL_MARGIN;
    pp_frame_push(thread, pp_driver.function_called(entry), 0, sp);
    pp_frame_start(thread);
}
