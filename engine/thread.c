/* SPDX-License-Identifier: MIT */
#include "thread.h"

#include "stretches.h"

struct pp_driver pp_driver;

void pp_guest_thread_init(struct pp_guest_thread *thread)
{
    enum { FIRST_CAPACITY = 256 };
    *thread = (struct pp_guest_thread){.capacity = FIRST_CAPACITY};
    thread->top = thread->frames = PP_NEW(struct pp_shadow_frame, FIRST_CAPACITY);
    *thread->top = (struct pp_shadow_frame){.sp = UINT64_MAX / 2, .flags = PP_FRAME_FIBER};
}

void pp_guest_thread_free(struct pp_guest_thread *thread)
{
    pp_driver_free(thread->frames);
    *thread = (struct pp_guest_thread){0};
}

void pp_counters_read(struct pp_guest_thread *thread, uint64_t counts[PP_COUNTERS])
{
    if (!thread->freezes)
        pp_driver.sync_counters(thread);
    for (unsigned counter = 0; counter < PP_COUNTERS; counter++)
        counts[counter] = pp_counter_value(thread, counter);
}

void pp_counters_freeze(struct pp_guest_thread *thread)
{
    pp_counters_read(thread, thread->frozen_at);
    pp_stretches_collect(thread);
    thread->freezes++;
    pp_update_growing_tracks(thread);
}

void pp_counters_thaw(struct pp_guest_thread *thread)
{
    if (--thread->freezes)
        return;
    pp_stretches_discard();
    pp_driver.sync_counters(thread);
    for (unsigned counter = 0; counter < PP_COUNTERS; counter++)
        thread->offset[counter] = thread->frozen_at[counter] - thread->raw[counter];
    pp_update_growing_tracks(thread);
}
