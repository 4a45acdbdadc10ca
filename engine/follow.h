/* SPDX-License-Identifier: MIT */
/* Following the guest's calls, returns and jumps. The driver reports each after its instruction,
 * with the stack pointer and the raw primary counter of that moment; `resume` is the address behind
 * the instruction. The usual cases are inline, so that a thread at a fixed address costs nothing.
 *
 * A tail call pushes a frame with its caller's stack pointer, and one return pops both. A call
 * through the PLT pushes a stub's frame, which becomes the callee's when the stub jumps. */
#ifndef PP_FOLLOW_H
#define PP_FOLLOW_H

#include "calling_rules.h"
#include "shadow_stack.h"
#include "track.h"

/* The thread comes last, so that a helper's arguments stay in their registers. */
void pp_follow_call_slowly(struct pp_function *function, pp_address resume, pp_address sp,
                           uint64_t raw, struct pp_guest_thread *thread, bool by_jump);
void pp_follow_return_slowly(pp_address target, pp_address sp, uint64_t raw,
                             struct pp_guest_thread *thread);
void pp_follow_indirect_jump_slowly(pp_address target, pp_address resume, pp_address sp,
                                    uint64_t raw, struct pp_guest_thread *thread);

PP_INLINE void pp_follow_entry(struct pp_function *function, pp_address resume, pp_address sp,
                               uint64_t raw, struct pp_guest_thread *thread, bool by_jump)
{
    if (PP_UNLIKELY(function->flags || pp_driver.times_every_call || pp_frames_are_full(thread))) {
        pp_follow_call_slowly(function, resume, sp, raw, thread, by_jump);
        return;
    }
    pp_frame_push_in_room(thread, function, resume, sp, by_jump);
    struct pp_track *track = thread->growing_tracks;
    if (PP_LIKELY(track && !track->next))
        pp_track_enter(track, function, resume, thread->depth, raw + thread->offset[PP_PRIMARY]);
    else if (track)
        pp_frame_enter_tracks(thread, raw + thread->offset[PP_PRIMARY]);
}

PP_INLINE void pp_follow_call(struct pp_function *function, pp_address resume, pp_address sp,
                              uint64_t raw, struct pp_guest_thread *thread)
{
    pp_follow_entry(function, resume, sp, raw, thread, false);
}

/* A direct jump to the start of `function`. */
PP_INLINE void pp_follow_jump(struct pp_function *function, pp_address resume, pp_address sp,
                              uint64_t raw, struct pp_guest_thread *thread)
{
    const struct pp_shadow_frame *frame = thread->top;
    if (frame->sp != sp || frame->flags & PP_FRAME_STUB)
        return;
    /* Functions that jump to each other in a circle are a loop, and must not pile up. */
    do {
        if (PP_UNLIKELY(frame->function == function)) {
            thread->raw[PP_PRIMARY] = raw;
            if (frame != thread->top)
                pp_frames_pop_to(thread, (uint32_t)(frame - thread->frames), false);
            return;
        }
    } while (!(frame->flags & PP_FRAME_BOUNDARY) && pp_is_tail_call(frame--));
    pp_follow_entry(function, resume, sp, raw, thread, true);
}

/* `jumped_to` is the driver's `function_jumped_to`, passed so that it is called directly. */
PP_INLINE void pp_follow_indirect_jump(pp_address target, pp_address resume, pp_address sp,
                                       uint64_t raw, struct pp_guest_thread *thread,
                                       struct pp_function *(*jumped_to)(pp_address))
{
    if (PP_UNLIKELY(thread->top->sp != sp || thread->top->flags)) {
        pp_follow_indirect_jump_slowly(target, resume, sp, raw, thread);
        return;
    }
    struct pp_function *function = jumped_to(target);
    if (function)
        pp_follow_jump(function, resume, sp, raw, thread);
}

/* Calls nothing that returns here, and so saves no registers. */
PP_INLINE void pp_follow_return(pp_address target, pp_address sp, uint64_t raw,
                                struct pp_guest_thread *thread)
{
    struct pp_track *track = thread->tracks;
    for (bool is_last = false; PP_UNLIKELY(!is_last);) {
        struct pp_shadow_frame *frame = thread->top;
        is_last = frame->resume == target;
        if (PP_UNLIKELY(pp_sp_after_return(frame) != sp || (frame->flags | thread->freezes) ||
                        (track && (track->next || pp_track_is_full(track))) ||
                        (!is_last && !pp_is_tail_call(frame)))) {
            pp_follow_return_slowly(target, sp, raw, thread);
            return;
        }
        thread->top = frame - 1;
        uint32_t depth = thread->depth--;
        if (track)
            pp_track_leave(track, depth, raw + thread->offset[PP_PRIMARY]);
    }
}

#endif
