/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "polls.h"

#include <pub_tool_basics.h>
#include <pub_tool_stacktrace.h>
#include <pub_tool_vkiscnums.h>

#include "base/text.h"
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
static uint64_t digest_of(const struct pp_watched *watched)
{
    uint64_t words[PP_LARGEST_LOOK / sizeof(uint64_t)] = {0};
    if (!pp_guest_read(watched->address, words, watched->size))
        return 0;
    return watched->is_flag ? words[0] != 0
                            : pp_hash_text((struct pp_span){(const char *)words, watched->size});
}

/* Where the function goes on that lies so far below the top. */
static Addr position(unsigned below)
{
    return below ? (pp_running.guest.top - below + 1)->resume : VG_(get_IP)(pp_running.tid);
}

/* Adds the two that unoptimised code finds its variables by. */
static void unwind(struct pp_registers *registers, unsigned below)
{
    Addr ips[MAX_CALLERS + 1];
    Addr sps[MAX_CALLERS + 1];
    Addr fps[MAX_CALLERS + 1];
    Addr sp = (pp_running.guest.top - below + 1)->sp + PP_RETURN_POPS;
    registers->known |= BIT(PP_STACK_POINTER);
    registers->values[PP_STACK_POINTER] = sp;
    for (UInt i = VG_(get_StackTrace)(pp_running.tid, ips, below + 1, sps, fps, 0); i--;)
        if (sps[i] == sp && !(registers->known & BIT(PP_FRAME_POINTER))) {
            registers->known |= BIT(PP_FRAME_POINTER);
            registers->values[PP_FRAME_POINTER] = fps[i];
        }
}

static void watch_poll(unsigned below, struct pp_registers *registers)
{
    struct pp_spin *spin = &pp_running.spin;
    if (below)
        unwind(registers, below);
    spin->poll_at = position(below);
    spin->poll_depth = pp_running.guest.depth - below;
    spin->watched_count = pp_poll_list_looks(pp_look_ahead(spin->poll_at), registers, spin->watched,
                                             PP_COUNT(spin->watched));
    for (uint32_t i = 0; i < spin->watched_count; i++)
        spin->watched[i].digest = digest_of(&spin->watched[i]);
}

static uint64_t instructions_run(void)
{
    return pp_running.guest.raw[pp_driver.instruction_counter];
}

void pp_polls_note_leaving(void)
{
    pp_running.spin.trial_end = 0;
    pp_workers_on_busy_wait();
}

static void judge_trial(struct pp_spin *spin)
{
    uint32_t depth = pp_running.guest.depth;
    if (depth < spin->poll_depth ||
        !pp_poll_holds(pp_look_ahead(spin->poll_at), position(depth - spin->poll_depth)))
        pp_polls_note_leaving();
    else if (instructions_run() >= spin->trial_end)
        spin->trial_end = 0;
}

/* What runs during a spin-wait may count after all. */
static bool counts_beside_threads(void)
{
    return pp_last_actor > 1 && pp_running.guest.tracks &&
           pp_running.guest.freezes == (pp_running.spin.wait != NULL);
}

void pp_polls_stop_code(void)
{
    if (PP_UNLIKELY(pp_running.spin.trial_end))
        judge_trial(&pp_running.spin);
    if (!counts_beside_threads() || !pp_time_slice_is_over())
        return;
    const struct pp_code_ahead *code = pp_look_ahead(position(0));
    struct pp_registers registers = {.known = BIT(PP_FLAGS) - 1};
    for (unsigned i = 0; i < PP_FLAGS; i++)
        registers.values[i] = pp_running_register(PP_NUMBERED_REGISTER(i));
    unsigned below = 0;
    while (below ? !pp_polls_around_call(code) : !code->poll) {
        if (!inner_frame(below) || code->is_open)
            return;
        registers.known &= ~code->writes;
        code = pp_look_ahead(position(++below));
    }
    if (!pp_running.spin.wait || pp_poll_holds_branch(code, pp_running.spin.wait->branch))
        watch_poll(below, &registers);
}

void pp_polls_start_code(void)
{
    struct pp_spin *spin = &pp_running.spin;
    while (spin->watched_count) {
        const struct pp_watched *watched = &spin->watched[--spin->watched_count];
        if (digest_of(watched) == watched->digest)
            continue;
        unsigned trial = pp_look_ahead(spin->poll_at)->trial;
        if (trial)
            spin->trial_end = instructions_run() + trial;
        else
            pp_workers_on_busy_wait();
    }
    /* No block is shorter than an instruction. */
    if (PP_UNLIKELY(spin->trial_end))
        pp_shorten_time_slice((Int)(spin->trial_end - instructions_run()));
}

/* Most of the poll's registers are out of reach in here. */
void pp_polls_before_syscall(UInt number)
{
    bool rests =
        number == __NR_sched_yield || number == __NR_nanosleep || number == __NR_clock_nanosleep;
    if (!rests || !counts_beside_threads() || pp_running.spin.wait)
        return;
    for (unsigned below = 0; inner_frame(below); below++) {
        const struct pp_code_ahead *code = pp_look_ahead(inner_frame(below)->resume);
        if (!pp_polls_around_call(code) || pp_poll_may_end_itself(code))
            continue;
        if (code->trial)
            watch_poll(below + 1, &(struct pp_registers){0});
        else
            pp_workers_on_resting_poll();
    }
}
