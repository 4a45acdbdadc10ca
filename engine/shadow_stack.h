/* SPDX-License-Identifier: MIT */
/* A thread's frames, and what their coming and going does to its counters and tracks. */
#ifndef PP_SHADOW_STACK_H
#define PP_SHADOW_STACK_H

#include "thread.h"

PP_INLINE bool pp_frames_are_full(const struct pp_guest_thread *thread)
{
    return thread->depth + 1 == thread->capacity;
}

PP_INLINE struct pp_shadow_frame *pp_frame_push_in_room(struct pp_guest_thread *thread,
                                                        struct pp_function *function,
                                                        pp_address resume, pp_address sp,
                                                        bool by_jump)
{
    struct pp_shadow_frame *frame = ++thread->top;
    thread->depth++;
    frame->sp = sp;
    frame->resume = resume;
    frame->function = function;
    frame->flags = 0;
    frame->by_jump = by_jump;
    return frame;
}

struct pp_shadow_frame *pp_frame_push(struct pp_guest_thread *thread, struct pp_function *function,
                                      pp_address resume, pp_address sp);
/* Does all that entering the top frame's function entails. */
void pp_frame_start(struct pp_guest_thread *thread);
/* Only puts the top frame into the tracks, as entered at `count`, and takes it out again. */
void pp_frame_enter_tracks(struct pp_guest_thread *thread, uint64_t count);
void pp_frame_leave_tracks(struct pp_guest_thread *thread);
/* Pops the frames above `depth`. `returned` is false if they were left in any other way. */
void pp_frames_pop_to(struct pp_guest_thread *thread, uint32_t depth, bool returned);
/* The depth of the innermost frame with one of these flags, or 0. */
uint32_t pp_frames_find(const struct pp_guest_thread *thread, uint32_t flags);

/* Enters `function` on a new stack. */
void pp_fiber_start(struct pp_guest_thread *thread, struct pp_function *function, pp_address sp);
/* A signal strikes before the instruction at `address`. The driver names the handler before it
 * reports anything else. */
void pp_signal_deliver(struct pp_guest_thread *thread, pp_address address);
void pp_signal_enter_handler(struct pp_guest_thread *thread, pp_address entry, pp_address sp);

#endif
