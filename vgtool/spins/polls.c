/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "polls.h"

#include <pub_tool_vkiscnums.h>

#include "engine/calling_rules.h"
#include "engine/track.h"
#include "loops.h"
#include "vgtool/core/images.h"
#include "vgtool/workers/actors.h"
#include "vgtool/workers/workers.h"
#include "waits.h"

enum { MAX_CALLERS = 4 };

/* The frame so far below the top, if its caller is inside the iteration too; or NULL. */
static const struct pp_shadow_frame *inner_frame(unsigned below)
{
    const struct pp_guest_thread *thread = &pp_running.guest;
    if (below == MAX_CALLERS || thread->depth <= thread->tracks->root.frame + below)
        return NULL;
    const struct pp_shadow_frame *frame = thread->top - below;
    return frame->resume && !(frame->flags & PP_FRAME_BOUNDARY) ? frame : NULL;
}

/* 0 if it cannot be read. */
static uint64_t value_of(const struct pp_watched *watched)
{
    uint64_t bytes = 0;
    return pp_guest_read(watched->address, &bytes, watched->size) ? bytes : 0;
}

static void watch_looks(const struct pp_code_ahead *code, const struct pp_registers *registers)
{
    struct pp_spin *spin = &pp_running.spin;
    spin->watched_count =
        pp_poll_list_looks(code, registers, spin->watched, PP_COUNT(spin->watched));
    for (uint32_t i = 0; i < spin->watched_count; i++)
        spin->watched[i].value = value_of(&spin->watched[i]);
}

/* What runs during a spin-wait may count after all. */
static bool counts_beside_threads(void)
{
    return pp_last_actor > 1 && pp_running.guest.tracks &&
           pp_running.guest.freezes == (pp_running.spin.wait != NULL);
}

void pp_polls_stop_code(void)
{
    if (!counts_beside_threads() || !pp_time_slice_is_over())
        return;
    const struct pp_code_ahead *code = pp_look_ahead(VG_(get_IP)(pp_running.tid));
    struct pp_registers registers = {.known = BIT(PP_FLAGS) - 1};
    for (unsigned i = 0; i < PP_FLAGS; i++)
        registers.values[i] = pp_running_register(PP_NUMBERED_REGISTER(i));
    bool is_found = code->poll;
    for (unsigned below = 0; !is_found; below++) {
        const struct pp_shadow_frame *frame = inner_frame(below);
        if (!frame || code->is_open)
            return;
        registers.known = (registers.known & ~code->writes) | BIT(PP_STACK_POINTER);
        registers.values[PP_STACK_POINTER] = frame->sp + PP_RETURN_POPS;
        code = pp_look_ahead(frame->resume);
        is_found = pp_polls_around_call(code);
    }
    if (!pp_running.spin.wait || pp_poll_holds_branch(code, pp_running.spin.wait->branch))
        watch_looks(code, &registers);
}

void pp_polls_start_code(void)
{
    struct pp_spin *spin = &pp_running.spin;
    while (spin->watched_count) {
        const struct pp_watched *watched = &spin->watched[--spin->watched_count];
        if (value_of(watched) != watched->value)
            pp_workers_on_busy_wait();
    }
}

/* The poll's registers are out of reach in here, so its code alone must show that it waits. */
void pp_polls_before_syscall(UInt number)
{
    bool rests =
        number == __NR_sched_yield || number == __NR_nanosleep || number == __NR_clock_nanosleep;
    if (!rests || !counts_beside_threads() || pp_running.spin.wait)
        return;
    for (unsigned below = 0; inner_frame(below); below++) {
        const struct pp_code_ahead *code = pp_look_ahead(inner_frame(below)->resume);
        if (pp_polls_around_call(code) && !pp_poll_may_end_itself(code))
            pp_workers_on_resting_poll();
    }
}
