/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A fiber's frames lie on top of those of whoever resumed it, so its work is charged there. When
 * control goes back below them they are parked, until some thread resumes the fiber. */
#include "stack_switch.h"

#include <pub_tool_stacktrace.h>

#include "images.h"
#include "model.h"
#include "shadow_stack.h"

enum { MAX_PARKED = 1 << 18, MAX_REBUILT_FRAMES = 512 };

struct parked_fiber {
    uint32_t count;
    struct pp_shadow_frame frames[];
};

/* By the stack pointer that a return from its top frame gives. */
static struct pp_map parked;
static size_t parked_count;

static Addr sp_after_return(const struct pp_shadow_frame *frame)
{
    return frame->sp + sizeof(Addr);
}

static void push_boundary(enum pp_frame_flag kind, Addr resume, Addr sp)
{
    pp_frame_push(NULL, resume, sp)->flags = kind;
    pp_guest.boundaries++;
}

void pp_boundary_end(const struct pp_shadow_frame *boundary)
{
    pp_guest.boundaries--;
    if (!(boundary->flags & PP_FRAME_SIGNAL))
        return;
    pp_guest.api_frame = boundary->interrupted_api;
    if (pp_guest.api_frame)
        pp_guest_hold();
    /* Should the stub lead into peakprof, the handler's cost must not be taken back with it. */
    struct pp_shadow_frame *interrupted = pp_guest.top - 1;
    for (unsigned i = 0; i < PP_INLINE_COUNTERS && interrupted->flags & PP_FRAME_STUB; i++)
        interrupted->entered[i] = pp_guest_count(i) + (i == pp_model.instructions);
}

static void discard(struct parked_fiber *fiber)
{
    pp_map_set(&parked, sp_after_return(&fiber->frames[fiber->count - 1]), NULL);
    parked_count--;
    VG_(free)(fiber);
}

/* Fibers that are abandoned never say so. */
static void discard_all(void)
{

    for (size_t i = 0; i < parked.capacity; i++)
        if (parked.entries[i].value)
            VG_(free)(parked.entries[i].value);
    pp_map_clear(&parked);
    parked_count = 0;
}

static void park(uint32_t boundary)
{
    if (pp_guest.frames[boundary].flags & PP_FRAME_FINISHED)
        return;
    uint32_t count = pp_guest.depth + 1 - boundary;
    struct parked_fiber *stale = pp_map_get(&parked, sp_after_return(pp_guest.top));
    if (stale)
        discard(stale);
    if (parked_count == MAX_PARKED)
        discard_all();
    struct parked_fiber *fiber =
        VG_(malloc)("peakprof", sizeof(*fiber) + count * sizeof(fiber->frames[0]));
    fiber->count = count;
    VG_(memcpy)(fiber->frames, &pp_guest.frames[boundary], count * sizeof(fiber->frames[0]));
    pp_map_set(&parked, sp_after_return(pp_guest.top), fiber);
    parked_count++;
}

static void unwind_to(uint32_t depth)
{
    while (pp_guest.depth > depth) {
        uint32_t last = pp_guest.depth;
        while (last > depth + 1 && !(pp_guest.frames[last].flags & PP_FRAME_FIBER))
            last--;
        if (pp_guest.frames[last].flags & PP_FRAME_FIBER)
            park(last);
        while (pp_guest.depth >= last)
            pp_frame_pop(false);
    }
}

/* The outermost of the frames that a return to `sp` would pop, or 0. */
static uint32_t find_call(const struct pp_shadow_frame *frames, uint32_t top, Addr sp)
{
    uint32_t found = 0;
    for (uint32_t i = top; i > 0; i--) {
        if (sp_after_return(&frames[i]) == sp && !(frames[i].flags & PP_FRAME_BOUNDARY))
            found = i;
        else if (found)
            break;
    }
    return found;
}

static void resume(struct parked_fiber *fiber, Addr sp)
{
    uint32_t count = find_call(fiber->frames, fiber->count - 1, sp);
    for (const struct pp_shadow_frame *frame = fiber->frames; count--; frame++) {
        if (frame->flags & PP_FRAME_BOUNDARY) {
            push_boundary(frame->flags & PP_FRAME_BOUNDARY, frame->resume, frame->sp);
            pp_guest.top->interrupted_api = 0;
        } else {
            pp_frame_push(frame->function, frame->resume, frame->sp);
            pp_frame_show();
        }
    }
    discard(fiber);
}

/* For a longjmp into the middle of a parked fiber. */
static struct parked_fiber *search_parked(Addr sp)
{
    for (size_t i = 0; i < parked.capacity; i++) {
        struct parked_fiber *fiber = parked.entries[i].value;
        if (fiber && sp <= fiber->frames[0].sp && sp >= parked.entries[i].key &&
            find_call(fiber->frames, fiber->count - 1, sp))
            return fiber;
    }
    return NULL;
}

static void start_fiber(struct pp_function *function, Addr sp)
{
    /* With nothing above the boundary, this is where the fiber's own function returned to. */
    if (pp_guest.depth && pp_guest.top->flags & PP_FRAME_FIBER)
        pp_guest.top->flags |= PP_FRAME_FINISHED;
    else
        push_boundary(PP_FRAME_FIBER, 0, sp + 4 * sizeof(Addr));
    pp_frame_push(function, 0, sp);
    pp_frame_start();
}

/* The landing place has pushed arguments or a variable-length array, so it matches no call. */
static void unwind_past(Addr sp)
{
    uint32_t depth = pp_guest.depth;
    while (pp_guest.frames[depth].sp < sp && !(pp_guest.frames[depth].flags & PP_FRAME_FIBER))
        depth--;
    if (pp_guest.frames[depth].sp >= sp)
        unwind_to(depth);
}

void pp_stack_switch(Addr target, Addr sp)
{
    /* The handler has returned, to the code that calls sigreturn. */
    if (pp_guest.top->flags & PP_FRAME_SIGNAL)
        return;
    struct parked_fiber *fiber = pp_map_get(&parked, sp);
    if (fiber && fiber->frames[find_call(fiber->frames, fiber->count - 1, sp)].resume == target) {
        resume(fiber, sp);
        return;
    }
    struct pp_function *function = pp_function_jumped_to(target);
    if (!function && sp < pp_guest.top->sp && pp_guest.top->sp - sp < VKI_PAGE_SIZE)
        return; /* within the function, right after its prologue */
    uint32_t call = find_call(pp_guest.frames, pp_guest.depth, sp);
    if (call)
        unwind_to(call - 1);
    else if (function)
        start_fiber(function, sp);
    else if (parked_count && (fiber = search_parked(sp)))
        resume(fiber, sp);
    else
        unwind_past(sp);
}

void pp_signal_deliver(void)
{
    pp_guest_sync();
    pp_signal_enter_handler();
    push_boundary(PP_FRAME_SIGNAL, VG_(get_IP)(pp_guest.tid) + 1, 0);
    pp_guest.top->interrupted_api = pp_guest.api_frame;
    if (pp_guest.api_frame)
        pp_guest_release();
    pp_guest.api_frame = 0;
    pp_guest.signal_pending = true;
}

void pp_signal_enter_handler(void)
{
    if (!pp_guest.signal_pending)
        return;
    pp_guest.signal_pending = false;
    Addr sp = VG_(get_SP)(pp_guest.tid);
    pp_guest.top->sp = sp + 2 * sizeof(Addr);
    pp_frame_push(pp_function_called(VG_(get_IP)(pp_guest.tid)), 0, sp);
    pp_frame_start();
}

void pp_signal_return(void)
{
    pp_guest_restore_counters();
    uint32_t depth = pp_guest.depth;
    while (depth && !(pp_guest.frames[depth].flags & PP_FRAME_SIGNAL))
        depth--;
    if (depth)
        unwind_to(depth - 1);
}

void pp_shadow_stack_rebuild(void)
{
    static Addr ips[MAX_REBUILT_FRAMES];
    static Addr sps[MAX_REBUILT_FRAMES];
    while (pp_guest.depth)
        pp_frame_pop(false);
    pp_guest.signal_pending = false;
    for (UInt i = VG_(get_StackTrace)(pp_guest.tid, ips, MAX_REBUILT_FRAMES, sps, NULL, 0); i > 1;
         i--) {
        Addr start = pp_function_start_before(ips[i - 2]);
        pp_frame_push(pp_function_called(start ? start : ips[i - 2]), ips[i - 1] + 1,
                      sps[i - 1] - sizeof(Addr));
    }
}
