/* SPDX-License-Identifier: MIT */
#include "follow.h"

#include "stack_switch.h"

void pp_follow_call_slowly(struct pp_function *function, pp_address resume, pp_address sp,
                           uint64_t raw, struct pp_guest_thread *thread, bool by_jump)
{
    thread->raw[PP_PRIMARY] = raw;
    pp_frame_push(thread, function, resume, sp)->by_jump = by_jump;
    pp_frame_start(thread);
}

static PP_NOINLINE void leave_stub(struct pp_guest_thread *thread, pp_address target, pp_address sp)
{
    struct pp_shadow_frame *frame = thread->top;
    struct pp_function *callee = pp_driver.function_called(target);
    /* A stub has no line of its own: its cost is its call's. */
    int64_t stub_cost =
        (int64_t)(pp_counter_value(thread, PP_PRIMARY) - frame->entered[PP_PRIMARY]);
    if (frame->flags & PP_FRAME_RESOLVER) {
        stub_cost = thread->stub_cost;
        thread->resolvers--;
        pp_update_growing_tracks(thread);
        /* Only now is it known whether the binding was for us, and so counts for nothing. */
        if (!(callee->flags & PP_FUNCTION_API)) {
            pp_frame_enter_tracks(thread, frame->entered[PP_PRIMARY]);
            pp_frame_leave_tracks(thread);
        } else {
            pp_stretches_discard();
        }
        frame->flags = PP_FRAME_STUB;
    }
    frame->function = callee;
    if (sp < frame->sp && !(callee->flags & PP_FUNCTION_STUB)) {
        frame->flags = PP_FRAME_RESOLVER;
        thread->stub_cost = stub_cost;
        pp_stretches_collect(thread);
        thread->resolvers++;
        pp_update_growing_tracks(thread);
    } else {
        if (!(callee->flags & (PP_FUNCTION_STUB | PP_FUNCTION_API)))
            pp_stretches_charge_call(thread, frame->resume, stub_cost);
        pp_frame_start(thread);
    }
}

void pp_follow_indirect_jump_slowly(pp_address target, pp_address resume, pp_address sp,
                                    uint64_t raw, struct pp_guest_thread *thread)
{
    const struct pp_shadow_frame *frame = thread->top;
    thread->raw[PP_PRIMARY] = raw;
    if (frame->flags & PP_FRAME_STUB || (frame->flags & PP_FRAME_RESOLVER && sp == frame->sp)) {
        leave_stub(thread, target, sp);
    } else if (sp == frame->sp) {
        struct pp_function *function = pp_driver.function_jumped_to(target);
        if (function)
            pp_follow_jump(function, resume, sp, raw, thread);
    } else {
        pp_stack_switch(thread, target, sp);
    }
}

void pp_follow_return_slowly(pp_address target, pp_address sp, uint64_t raw,
                             struct pp_guest_thread *thread)
{
    thread->raw[PP_PRIMARY] = raw;
    uint32_t call = pp_frame_ended_by_return(thread, target, sp);
    pp_address expected = call ? thread->frames[call].resume : 0;
    if (call)
        pp_frames_pop_to(thread, call - 1, true);
    if (expected == target)
        return;
    if (pp_driver.has_secondary_counter)
        pp_driver.sync_counters(thread);
    /* Retpolines and swapcontext jump by means of a return. */
    if (PP_HAS_STACK_POINTER)
        pp_follow_indirect_jump_slowly(target, expected, sp, raw, thread);
    else
        pp_stack_switch(thread, target, sp);
}
