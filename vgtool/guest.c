/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "guest.h"

#include <pub_tool_threadstate.h>

#include "compatibility.h"

enum { SHADOW = 1, FIRST_CAPACITY = 256 };

struct pp_guest pp_guest;

static struct pp_guest *others;
static uint32_t next_serial;

static void create(ThreadId tid)
{
    pp_guest = (struct pp_guest){.tid = tid, .capacity = FIRST_CAPACITY, .serial = UINT32_MAX};
    pp_guest.top = pp_guest.frames = PP_NEW(struct pp_shadow_frame, FIRST_CAPACITY);
    *pp_guest.top = (struct pp_shadow_frame){.sp = ~(Addr)0 / 2, .flags = PP_FRAME_FIBER};
    if (next_serial == 0)
        pp_guest.serial = next_serial++;
    pp_guest_restore_counters();
    pp_compatibility_start_thread();
}

void pp_guest_switch(ThreadId tid)
{
    if (PP_LIKELY(tid == pp_guest.tid))
        return;
    if (!others)
        others = PP_NEW(struct pp_guest, VG_N_THREADS);
    others[pp_guest.tid] = pp_guest;
    if (others[tid].frames)
        pp_guest = others[tid];
    else
        create(tid);
}

/* Recorders are large and mostly untouched, so they are reused and never cleared. */
static struct pp_recorder **spare_lanes;
static size_t spare_count;

struct pp_recorder *pp_guest_lane(enum pp_lane lane)
{
    if (PP_UNLIKELY(!pp_guest.lanes[lane])) {
        struct pp_recorder *recorder =
            spare_count ? spare_lanes[--spare_count] : pp_host_map(-1, 0, sizeof(*recorder));
        tl_assert2(recorder, "out of memory");
        if (pp_guest.serial == UINT32_MAX)
            pp_guest.serial = next_serial++;
        pp_recorder_init(recorder, pp_guest.serial, pp_guest.name[0] ? pp_guest.name : NULL);
        pp_guest.lanes[lane] = recorder;
    }
    return pp_guest.lanes[lane];
}

void pp_guest_retire_lane(enum pp_lane lane)
{
    if (!pp_guest.lanes[lane])
        return;
    pp_recorder_retire(pp_guest.lanes[lane]);
    if (!spare_lanes)
        spare_lanes = PP_NEW(struct pp_recorder *, (size_t)VG_N_THREADS * PP_LANES);
    spare_lanes[spare_count++] = pp_guest.lanes[lane];
    pp_guest.lanes[lane] = NULL;
}

void pp_guest_rename(const char *name)
{
    pp_guest.name_is_final = true;
    PP_COPY(pp_guest.name, name);
    for (size_t lane = 0; lane < PP_LANES; lane++)
        if (pp_guest.lanes[lane])
            pp_recorder_rename(pp_guest.lanes[lane], name);
}

void pp_guest_suggest_name(const char *name)
{
    if (!pp_guest.name_is_final && pp_guest.serial != 0) {
        pp_guest_rename(name);
        pp_guest.name_is_final = false;
    }
}

void pp_guest_exit(ThreadId tid)
{
    pp_guest_switch(tid);
    /* A thread that goes down with its process keeps its iterations open, for the report. */
    for (enum pp_lane lane = 0; lane < PP_LANES; lane++)
        if (pp_guest.ends_itself || lane == PP_LANE_DUMPS)
            pp_guest_retire_lane(lane);
    pp_compatibility_stop_thread();
    VG_(free)(pp_guest.frames);
    others[tid] = pp_guest = (struct pp_guest){0};
}

void pp_guests_forget(void)
{
    VG_(memset)(others, 0, VG_N_THREADS * sizeof(*others));
    next_serial = 1;
    for (size_t lane = 0; lane < PP_LANES; lane++)
        if (pp_guest.lanes[lane])
            pp_recorder_forget(pp_guest.lanes[lane]);
}

void pp_guest_enter_code(void)
{
    pp_guest.in_generated_code = true;
}

void pp_guest_leave_code(void)
{
    pp_guest_sync();
    pp_guest.in_generated_code = false;
}

void pp_guest_restore_counters(void)
{
    VG_(set_shadow_regs_area)
    (pp_guest.tid, SHADOW, 0, PP_INLINE_COUNTERS * sizeof(uint64_t), (const UChar *)pp_guest.raw);
}

void pp_guest_sync(void)
{
    if (pp_guest.in_generated_code)
        VG_(get_shadow_regs_area)
    (pp_guest.tid, (UChar *)pp_guest.raw, SHADOW, 0, PP_INLINE_COUNTERS * sizeof(uint64_t));
}

uint64_t pp_guest_register(PtrdiffT offset)
{
    uint64_t value;
    VG_(get_shadow_regs_area)(pp_guest.tid, (UChar *)&value, 0, offset, sizeof(value));
    return value;
}

void pp_guest_read(uint64_t counts[PP_COUNTERS])
{
    if (!pp_guest.holds)
        pp_guest_sync();
    for (unsigned counter = 0; counter < PP_COUNTERS; counter++)
        counts[counter] = pp_guest_count(counter);
}

void pp_guest_hold(void)
{
    pp_guest_read(pp_guest.held_at);
    pp_guest.holds++;
    pp_guest_update_growth();
}

void pp_guest_release(void)
{
    if (--pp_guest.holds)
        return;
    pp_guest_sync();
    for (unsigned counter = 0; counter < PP_COUNTERS; counter++)
        pp_guest.offset[counter] = pp_guest.held_at[counter] - pp_guest.raw[counter];
    pp_guest_update_growth();
}
