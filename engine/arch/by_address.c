/* SPDX-License-Identifier: MIT */
/* Where the guest has landed, told by the address alone. A parked fiber's key is the address at
 * which it goes on. At most one fiber lies on the thread's own frames: a task switch replaces it.
 */
#include "engine/calling_rules.h"
#include "engine/fibers.h"
#include "engine/shadow_stack.h"
#include "engine/stack_switch.h"

/* The innermost call that returns to `target`. It need not be the top one: libgcc's soft floats
 * return past a frame. */
uint32_t pp_frame_ended_by_return(const struct pp_guest_thread *thread, pp_address target,
                                  pp_address sp)
{
    (void)sp;
    const struct pp_shadow_frame *call = pp_innermost_call(thread);
    for (const struct pp_shadow_frame *frame = call; !(frame->flags & PP_FRAME_BOUNDARY); frame--)
        if (!frame->by_jump && (frame->resume == target || (frame == call && !frame->resume)))
            return (uint32_t)(frame - thread->frames);
    return 0;
}

/* Tasks that wait at one address cannot be told apart when one goes on, so only the innermost
 * frames that they have in common are kept. Their callers are found again as they return. */
static void share(struct pp_fiber *fiber, const struct pp_guest_thread *thread)
{
    uint32_t first = fiber->count;
    bool same_caller = true;
    for (const struct pp_shadow_frame *frame = thread->top;
         same_caller && frame->function && frame->function == fiber->frames[first - 1].function;
         frame--)
        same_caller = frame->resume == fiber->frames[--first].resume;
    for (uint32_t i = first; i < fiber->count; i++)
        fiber->frames[1 + i - first] = fiber->frames[i];
    fiber->count -= first - 1;
    if (fiber->count > 1)
        fiber->frames[1].resume = fiber->frames[1].by_jump = 0;
    fiber->sharers++;
}

static void enter_unknown_caller(struct pp_guest_thread *thread, pp_address address)
{
    pp_frame_push(thread, pp_driver.function_containing(address), 0, 0);
    pp_frame_enter_tracks(thread, pp_counter_value(thread, PP_PRIMARY));
}

static void switch_task(struct pp_guest_thread *thread, pp_address from, pp_address to)
{
    uint32_t boundary = pp_frames_find(thread, PP_FRAME_FIBER);
    pp_address suspended_at = boundary ? thread->frames[boundary].suspended_at : from;
    if (boundary) {
        struct pp_fiber *twin = pp_map_get(&pp_parked_fibers, from);
        if (twin)
            share(twin, thread);
        else
            pp_fiber_park(thread, boundary, from);
        pp_frames_pop_to(thread, boundary - 1, false);
    }
    if (to == suspended_at)
        return;
    boundary = thread->depth + 1;
    struct pp_fiber *fiber = pp_map_get(&pp_parked_fibers, to);
    struct pp_function *function = pp_driver.function_jumped_to(to);
    if (fiber)
        pp_fiber_resume(thread, fiber, fiber->count);
    else if (function)
        pp_fiber_start(thread, function, 0);
    else
        pp_frame_push(thread, NULL, 0, 0)->flags = PP_FRAME_FIBER;
    thread->frames[boundary].suspended_at = suspended_at;
    if (thread->depth == boundary)
        enter_unknown_caller(thread, to);
}

/* The depth of the innermost frame of this fiber whose function holds `target`, or 0. */
static uint32_t find_landing(const struct pp_guest_thread *thread, pp_address target)
{
    uint32_t boundary = pp_frames_find(thread, PP_FRAME_FIBER);
    if (pp_map_get(&pp_parked_fibers, target) || pp_driver.function_jumped_to(target) ||
        (boundary && thread->frames[boundary].suspended_at == target))
        return 0;
    const struct pp_function *function = pp_driver.function_containing(target);
    for (uint32_t depth = thread->depth; depth > boundary; depth--)
        if (thread->frames[depth].function == function)
            return depth;
    return 0;
}

void pp_stack_switch(struct pp_guest_thread *thread, pp_address target, pp_address sp)
{
    (void)sp;
    const struct pp_shadow_frame *call = pp_innermost_call(thread);
    uint32_t landing = find_landing(thread, target);
    if (landing) {
        pp_frames_pop_to(thread, landing, false);
    } else if (call->flags & PP_FRAME_BOUNDARY) {
        /* After a handler's return, pp_signal_return will say where the guest goes on. */
        if (call->flags & PP_FRAME_FIBER)
            enter_unknown_caller(thread, target);
    } else {
        pp_address from = call->resume;
        pp_frames_pop_to(thread, (uint32_t)(call - thread->frames) - 1, false);
        switch_task(thread, from, target);
    }
}

void pp_signal_return(struct pp_guest_thread *thread, pp_address target)
{
    uint32_t boundary = pp_frames_find(thread, PP_FRAME_SIGNAL);
    if (!boundary)
        return;
    pp_address from = thread->frames[boundary].resume - 1;
    pp_frames_pop_to(thread, boundary - 1, false);
    if (target != from)
        switch_task(thread, from, target);
}
