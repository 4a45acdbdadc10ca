/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A tail call pushes a frame with its caller's stack pointer, and one return pops both. A call
 * through the PLT pushes a stub's frame, which becomes the callee's when the stub jumps. */
#include "shadow_stack.h"

#include "images.h"
#include "recorder/places.h"
#include "stack_switch.h"
#include "survey.h"
#include "track.h"
#include "watch.h"

static struct pp_map stack_ids;

static PP_NOINLINE void grow(void)
{
    pp_guest.capacity *= 2;
    PP_RESIZE(pp_guest.frames, pp_guest.capacity);
    pp_guest.top = &pp_guest.frames[pp_guest.depth];
}

PP_INLINE struct pp_shadow_frame *push(struct pp_function *function, Addr resume, Addr sp)
{
    struct pp_shadow_frame *frame = ++pp_guest.top;
    pp_guest.depth++;
    frame->sp = sp;
    frame->resume = resume;
    frame->function = function;
    frame->flags = 0;
    return frame;
}

PP_INLINE bool is_full(void)
{
    return pp_guest.depth + 1 == pp_guest.capacity;
}

struct pp_shadow_frame *pp_frame_push(struct pp_function *function, Addr resume, Addr sp)
{
    if (PP_UNLIKELY(is_full()))
        grow();
    return push(function, resume, sp);
}

static PP_NOINLINE void enter_nodes(const struct pp_function *function, uint64_t count)
{
    for (struct pp_track *track = pp_guest.growing_tracks; track; track = track->next)
        pp_track_enter(track, function, count);
}

static PP_NOINLINE void leave_nodes(uint64_t count)
{
    for (struct pp_track *track = pp_guest.tracks; track; track = track->next) {
        pp_track_make_room(track);
        pp_track_leave(track, pp_guest.depth, count);
    }
}

void pp_frame_show(void)
{
    enter_nodes(pp_guest.top->function, pp_guest_count(PP_PRIMARY));
}

static void note_entry(struct pp_shadow_frame *frame)
{
    if (pp_model.counts_cycles)
        pp_guest_sync();
    for (unsigned counter = 0; counter < PP_INLINE_COUNTERS; counter++)
        frame->entered[counter] = pp_guest_count(counter);
}

/* Takes back the call instruction, and any stub and binding since. */
static void enter_api(struct pp_shadow_frame *frame, bool through_stub)
{
    if (pp_guest.api_frame)
        return;
    if (!through_stub)
        note_entry(frame);
    bool counting = pp_guest.holds == 0;
    pp_guest_hold();
    for (unsigned counter = 0; counter < PP_INLINE_COUNTERS && counting; counter++)
        pp_guest.held_at[counter] = frame->entered[counter] - (counter == pp_model.instructions);
    frame->flags = PP_FRAME_API;
    pp_guest.api_frame = pp_guest.depth;
}

void pp_frame_start(void)
{
    struct pp_shadow_frame *frame = pp_guest.top;
    uint32_t kind = frame->function->flags;
    bool through_stub = frame->flags & PP_FRAME_STUB;
    if (kind & PP_FUNCTION_STUB) {
        if (!through_stub)
            note_entry(frame);
        frame->flags = PP_FRAME_STUB;
        return;
    }
    frame->flags = 0;
    if (PP_UNLIKELY(kind & PP_FUNCTION_API)) {
        enter_api(frame, through_stub);
        return;
    }
    pp_frame_show();
    if (PP_UNLIKELY(kind & PP_FUNCTION_WATCHED) && pp_watch_begin(frame->function))
        frame->flags = PP_FRAME_WATCHED;
    if (PP_UNLIKELY(pp_surveying)) {
        frame->entered[PP_PRIMARY] = pp_guest_count(PP_PRIMARY);
        frame->flags |= PP_FRAME_SURVEYED;
    }
}

static PP_NOINLINE void end_special(struct pp_shadow_frame *frame, bool returned)
{
    if (frame->flags & PP_FRAME_WATCHED)
        pp_watch_end(frame->function, returned);
    if (frame->flags & PP_FRAME_SURVEYED)
        pp_survey_add(frame->function, pp_guest_count(PP_PRIMARY) - frame->entered[PP_PRIMARY]);
    if (frame->flags & PP_FRAME_RESOLVER) {
        pp_guest.resolvers--;
        pp_guest_update_growth();
    }
    if (frame->flags & PP_FRAME_API) {
        pp_guest.api_frame = 0;
        pp_guest_release();
    }
    if (frame->flags & PP_FRAME_BOUNDARY)
        pp_boundary_end(frame);
}

PP_INLINE void pop(bool returned)
{
    if (PP_UNLIKELY(pp_guest.top->flags))
        end_special(pp_guest.top, returned);
    leave_nodes(pp_guest_count(PP_PRIMARY));
    pp_guest.top--;
    pp_guest.depth--;
}

void pp_frame_pop(bool returned)
{
    pop(returned);
}

static PP_NOINLINE void call_specially(struct pp_function *function, Addr resume, Addr sp,
                                       uint64_t raw)
{
    pp_guest.raw[PP_PRIMARY] = raw;
    pp_frame_push(function, resume, sp);
    pp_frame_start();
}

PP_INLINE void call(struct pp_function *function, Addr resume, Addr sp, uint64_t raw)
{
    if (PP_UNLIKELY(function->flags || pp_surveying || is_full())) {
        call_specially(function, resume, sp, raw);
        return;
    }
    push(function, resume, sp);
    struct pp_track *track = pp_guest.growing_tracks;
    if (PP_LIKELY(track && !track->next))
        pp_track_enter(track, function, raw + pp_guest.offset[PP_PRIMARY]);
    else if (track)
        enter_nodes(function, raw + pp_guest.offset[PP_PRIMARY]);
}

void pp_on_call(struct pp_function *function, Addr resume, Addr sp, uint64_t raw)
{
    call(function, resume, sp, raw);
}

void pp_on_indirect_call(Addr target, Addr resume, Addr sp, uint64_t raw)
{
    call(pp_function_called(target), resume, sp, raw);
}

static PP_NOINLINE void unwind_to(const struct pp_shadow_frame *frame, uint64_t raw)
{
    pp_guest.raw[PP_PRIMARY] = raw;
    while (pp_guest.top != frame)
        pp_frame_pop(false);
}

void pp_on_jump(struct pp_function *function, Addr resume, Addr sp, uint64_t raw)
{
    const struct pp_shadow_frame *frame = pp_guest.top;
    if (frame->sp != sp || frame->flags & PP_FRAME_STUB)
        return;
    /* Functions that jump to each other in a circle are a loop, and must not pile up. */
    do {
        if (PP_UNLIKELY(frame->function == function)) {
            unwind_to(frame, raw);
            return;
        }
    } while (!(frame->flags & PP_FRAME_BOUNDARY) && (--frame)->sp == sp);
    call(function, resume, sp, raw);
}

static void leave_stub(struct pp_shadow_frame *frame, Addr target, Addr sp)
{
    struct pp_function *callee = pp_function_called(target);
    if (frame->flags & PP_FRAME_RESOLVER) {
        pp_guest.resolvers--;
        pp_guest_update_growth();
        /* Only now is it known whether the binding was for us, and so counts for nothing. */
        if (!(callee->flags & PP_FUNCTION_API)) {
            enter_nodes(frame->function, frame->entered[PP_PRIMARY]);
            leave_nodes(pp_guest_count(PP_PRIMARY));
        }
        frame->flags = PP_FRAME_STUB;
    }
    frame->function = callee;
    if (sp < frame->sp && !(callee->flags & PP_FUNCTION_STUB)) {
        frame->flags = PP_FRAME_RESOLVER;
        pp_guest.resolvers++;
        pp_guest_update_growth();
    } else {
        pp_frame_start();
    }
}

void pp_on_indirect_jump(Addr target, Addr resume, Addr sp, uint64_t raw)
{
    struct pp_shadow_frame *frame = pp_guest.top;
    pp_guest.raw[PP_PRIMARY] = raw;
    if (frame->flags & PP_FRAME_STUB || (frame->flags & PP_FRAME_RESOLVER && sp == frame->sp)) {
        leave_stub(frame, target, sp);
    } else if (sp == frame->sp) {
        struct pp_function *function = pp_function_jumped_to(target);
        if (function)
            pp_on_jump(function, resume, sp, raw);
    } else {
        pp_stack_switch(target, sp);
    }
}

PP_INLINE bool is_left_by_return(const struct pp_shadow_frame *frame, Addr sp)
{
    return frame->sp + sizeof(Addr) == sp && !(frame->flags & PP_FRAME_BOUNDARY);
}

static PP_NOINLINE void return_specially(Addr target, Addr sp, uint64_t raw)
{
    Addr expected = 0;
    pp_guest.raw[PP_PRIMARY] = raw;
    while (is_left_by_return(pp_guest.top, sp)) {
        expected = pp_guest.top->resume;
        pop(true);
    }
    /* Retpolines and swapcontext jump by means of a return. */
    if (expected != target)
        pp_on_indirect_jump(target, expected, sp, raw);
}

/* Calls nothing that returns here, and so saves no registers. */
void pp_on_return(Addr target, Addr sp, uint64_t raw)
{
    struct pp_track *track = pp_guest.tracks;
    for (bool is_last = false; PP_UNLIKELY(!is_last);) {
        struct pp_shadow_frame *frame = pp_guest.top;
        is_last = frame->resume == target;
        if (PP_UNLIKELY(frame->sp + sizeof(Addr) != sp || (frame->flags | pp_guest.holds) ||
                        (track && (track->next || pp_track_is_full(track))) ||
                        (!is_last && frame[-1].sp != frame->sp))) {
            return_specially(target, sp, raw);
            return;
        }
        pp_guest.top = frame - 1;
        uint32_t depth = pp_guest.depth--;
        if (track)
            pp_track_leave(track, depth, raw + pp_guest.offset[PP_PRIMARY]);
    }
}

uint32_t pp_shadow_stack_id(uint32_t depth, pp_code innermost)
{
    Addr resumes[PP_MAX_FRAMES];
    size_t first = innermost != 0;
    size_t count = first;
    uint64_t hash = pp_hash_step(1, innermost);
    const struct pp_shadow_frame *frame = &pp_guest.frames[depth];
    for (; !(frame->flags & PP_FRAME_FIBER) && count < PP_MAX_FRAMES; frame--)
        if (frame->resume)
            hash = pp_hash_step(hash, resumes[count++] = frame->resume);
    uint32_t id = (uint32_t)(uintptr_t)pp_map_get(&stack_ids, hash);
    if (id)
        return id;
    if (!(frame->flags & PP_FRAME_FIBER) && frame->resume)
        pp_incident(PP_STACK_CUT, NULL);
    pp_code codes[PP_MAX_FRAMES] = {innermost};
    for (size_t i = first; i < count; i++)
        codes[i] = pp_code_at(resumes[i] - 1);
    id = pp_stack_id(codes, count);
    if (id)
        pp_map_set(&stack_ids, hash, (void *)(uintptr_t)id);
    return id;
}

void pp_shadow_stack_ids_forget(void)
{
    pp_map_clear(&stack_ids);
}
