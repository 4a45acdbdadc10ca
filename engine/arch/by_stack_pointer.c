/* SPDX-License-Identifier: MIT */
/* Where the guest has landed, told by its stack pointer. A parked fiber's key is the stack pointer
 * that a return from its top frame gives. */
#include "engine/calling_rules.h"
#include "engine/fibers.h"
#include "engine/shadow_stack.h"
#include "engine/stack_switch.h"

enum { LARGEST_PROLOGUE = 4096 };

/* The outermost of the frames that a return to `sp` would pop, or 0. With a link register, a caller
 * may have its callee's stack pointer, and only `target` tells them apart. */
static uint32_t find_call(const struct pp_shadow_frame *frames, uint32_t top, pp_address target,
                          pp_address sp)
{
    uint32_t found = 0;
    for (uint32_t i = top; i > 0; i--) {
        if (pp_sp_after_return(&frames[i]) == sp && !(frames[i].flags & PP_FRAME_BOUNDARY)) {
            found = i;
            if (frames[i].resume == target && !pp_is_tail_call(&frames[i]))
                break;
        } else if (found) {
            break;
        }
    }
    return found;
}

uint32_t pp_frame_ended_by_return(const struct pp_guest_thread *thread, pp_address target,
                                  pp_address sp)
{
    bool ends_top =
        pp_sp_after_return(thread->top) == sp && !(thread->top->flags & PP_FRAME_BOUNDARY);
    return ends_top ? find_call(thread->frames, thread->depth, target, sp) : 0;
}

static void unwind_to(struct pp_guest_thread *thread, uint32_t depth)
{
    while (thread->depth > depth) {
        uint32_t last = thread->depth;
        while (last > depth + 1 && !(thread->frames[last].flags & PP_FRAME_FIBER))
            last--;
        if ((thread->frames[last].flags & (PP_FRAME_FIBER | PP_FRAME_FINISHED)) == PP_FRAME_FIBER)
            pp_fiber_park(thread, last, pp_sp_after_return(thread->top));
        pp_frames_pop_to(thread, last - 1, false);
    }
}

static uint32_t find_parked_call(const struct pp_fiber *fiber, pp_address target, pp_address sp)
{
    return find_call(fiber->frames, fiber->count - 1, target, sp);
}

/* For a longjmp into the middle of a parked fiber. */
static struct pp_fiber *search_parked(pp_address target, pp_address sp)
{
    for (size_t i = 0; i < pp_parked_fibers.capacity; i++) {
        struct pp_fiber *fiber = pp_map_at(&pp_parked_fibers, i);
        if (fiber && sp <= fiber->frames[0].sp && sp >= fiber->key &&
            find_parked_call(fiber, target, sp))
            return fiber;
    }
    return NULL;
}

static void enter_on_new_stack(struct pp_guest_thread *thread, struct pp_function *function,
                               pp_address sp)
{
    if (!thread->depth || !(thread->top->flags & PP_FRAME_FIBER)) {
        pp_fiber_start(thread, function, sp);
        return;
    }
    /* With nothing above the boundary, this is where the fiber's own function returned to. */
    thread->top->flags |= PP_FRAME_FINISHED;
    pp_frame_push(thread, function, 0, sp);
    pp_frame_start(thread);
}

/* The landing place has pushed arguments or a variable-length array, so it matches no call. */
static void unwind_past(struct pp_guest_thread *thread, pp_address sp)
{
    uint32_t depth = thread->depth;
    while (thread->frames[depth].sp < sp && !(thread->frames[depth].flags & PP_FRAME_FIBER))
        depth--;
    if (thread->frames[depth].sp >= sp)
        unwind_to(thread, depth);
}

void pp_stack_switch(struct pp_guest_thread *thread, pp_address target, pp_address sp)
{
    /* The handler has returned, to the code that calls sigreturn. */
    if (thread->top->flags & PP_FRAME_SIGNAL)
        return;
    struct pp_fiber *fiber = pp_map_get(&pp_parked_fibers, sp);
    uint32_t call = fiber ? find_parked_call(fiber, target, sp) : 0;
    if (fiber && fiber->frames[call].resume == target) {
        pp_fiber_resume(thread, fiber, call);
        return;
    }
    struct pp_function *function = pp_driver.function_jumped_to(target);
    if (!function && sp < thread->top->sp && thread->top->sp - sp < LARGEST_PROLOGUE)
        return; /* within the function, right after its prologue */
    bool is_parked = call != 0;
    /* Where a call pushes nothing, a stack in a caller's frame may start right at that call's. */
    call = find_call(thread->frames, thread->depth, target, sp);
    if (call && (PP_RETURN_POPS != 0 || !function || thread->frames[call].resume == target))
        unwind_to(thread, call - 1);
    else if (function)
        enter_on_new_stack(thread, function, sp);
    else if (is_parked || (fiber = search_parked(target, sp)))
        pp_fiber_resume(thread, fiber, find_parked_call(fiber, target, sp));
    else
        unwind_past(thread, sp);
}

void pp_signal_return(struct pp_guest_thread *thread, pp_address target)
{
    (void)target;
    uint32_t boundary = pp_frames_find(thread, PP_FRAME_SIGNAL);
    if (boundary)
        unwind_to(thread, boundary - 1);
}
