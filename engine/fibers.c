/* SPDX-License-Identifier: MIT */
#include "fibers.h"

#include "shadow_stack.h"

/* Fibers that are abandoned never say so. */
enum { MAX_PARKED = 1 << 18 };

struct pp_map pp_parked_fibers;
static size_t parked_count;

static void release(struct pp_fiber *fiber)
{
    if (fiber && fiber->of_driver)
        pp_driver.fiber_lost(fiber->of_driver);
    pp_driver_free(fiber);
}

static void discard(struct pp_fiber *fiber)
{
    pp_map_set(&pp_parked_fibers, fiber->key, NULL);
    release(fiber);
    if (--parked_count == 0 && pp_parked_fibers.capacity > 64)
        pp_map_clear(&pp_parked_fibers);
}

void pp_fibers_forget(void)
{
    for (size_t i = 0; i < pp_parked_fibers.capacity; i++)
        release(pp_map_at(&pp_parked_fibers, i));
    pp_map_clear(&pp_parked_fibers);
    parked_count = 0;
}

void pp_fiber_park(const struct pp_guest_thread *thread, uint32_t boundary, uint64_t key)
{
    struct pp_fiber *stale = pp_map_get(&pp_parked_fibers, key);
    if (stale)
        discard(stale);
    if (parked_count == MAX_PARKED)
        pp_fibers_forget();
    uint32_t count = thread->depth + 1 - boundary;
    size_t size = count * sizeof(struct pp_shadow_frame);
    struct pp_fiber *fiber = pp_driver_resize(NULL, sizeof(*fiber) + size);
    *fiber = (struct pp_fiber){.key = key, .count = count};
    if (pp_driver.fiber_parked)
        fiber->of_driver = pp_driver.fiber_parked(boundary);
    __builtin_memcpy(fiber->frames, &thread->frames[boundary], size);
    pp_map_set(&pp_parked_fibers, key, fiber);
    parked_count++;
}

void pp_fiber_resume(struct pp_guest_thread *thread, struct pp_fiber *fiber, uint32_t count)
{
    uint32_t boundary = thread->depth + 1;
    for (const struct pp_shadow_frame *parked = fiber->frames; count--; parked++) {
        struct pp_shadow_frame *frame =
            pp_frame_push(thread, parked->function, parked->resume, parked->sp);
        frame->by_jump = parked->by_jump;
        frame->flags = parked->flags & PP_FRAME_BOUNDARY;
        if (frame->flags)
            frame->interrupted_api = 0;
        else
            pp_frame_enter_tracks(thread, pp_counter_value(thread, PP_PRIMARY));
    }
    if (pp_driver.fiber_entered)
        pp_driver.fiber_entered(boundary, fiber->of_driver);
    fiber->of_driver = NULL;
    if (fiber->sharers)
        fiber->sharers--;
    else
        discard(fiber);
}
