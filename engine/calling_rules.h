/* SPDX-License-Identifier: MIT */
/* The guest processor's calling rules, fixed when the engine is compiled. The header in arch/ that
 * PP_GUEST_ARCH names gives
 *
 *   PP_HAS_STACK_POINTER   whether the driver can tell the stack pointer
 *   PP_RETURN_POPS         by how many bytes a return raises it
 *
 * and a source file there implements stack_switch.h. */
#ifndef PP_CALLING_RULES_H
#define PP_CALLING_RULES_H

#include "thread.h"

#include PP_GUEST_ARCH

PP_INLINE pp_address pp_sp_after_return(const struct pp_shadow_frame *frame)
{
    return frame->sp + PP_RETURN_POPS;
}

/* Whether the frame's return ends the frame below too. Where a call moves the stack pointer, that
 * tells it even after a jump that looked like something else. */
PP_INLINE bool pp_is_tail_call(const struct pp_shadow_frame *frame)
{
    return PP_RETURN_POPS != 0 ? frame[-1].sp == frame->sp : frame->by_jump != 0;
}

/* The frame of the real call that the top one belongs to, or the boundary that is on top. */
PP_INLINE const struct pp_shadow_frame *pp_innermost_call(const struct pp_guest_thread *thread)
{
    const struct pp_shadow_frame *frame = thread->top;
    while (!(frame->flags & PP_FRAME_BOUNDARY) && pp_is_tail_call(frame))
        frame--;
    return frame;
}

#endif
