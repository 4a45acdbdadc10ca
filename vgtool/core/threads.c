/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "threads.h"

#include <pub_tool_threadstate.h>

#include "engine/capture.h"

enum { SHADOW = 1 };

struct pp_tool_thread pp_running;
uint64_t pp_iteration_order;

static struct pp_tool_thread *others;
static uint32_t next_serial;

static void create(ThreadId tid)
{
    pp_running = (struct pp_tool_thread){.tid = tid, .serial = UINT32_MAX};
    pp_guest_thread_init(&pp_running.guest);
    if (next_serial == 0)
        pp_running.serial = next_serial++;
    pp_running_restore_counters();
}

struct pp_tool_thread *pp_tool_thread(ThreadId tid)
{
    return tid == pp_running.tid ? &pp_running : &others[tid];
}

bool pp_threads_switch(ThreadId tid)
{
    if (PP_LIKELY(tid == pp_running.tid))
        return false;
    if (!others)
        others = PP_NEW(struct pp_tool_thread, VG_N_THREADS);
    pp_stretches_collect(&pp_running.guest);
    others[pp_running.tid] = pp_running;
    bool is_new = !others[tid].guest.frames;
    if (is_new)
        create(tid);
    else
        pp_running = others[tid];
    return is_new;
}

/* Recorders are large and mostly untouched, so they are reused and never cleared. */
static struct pp_recorder **spare_recorders;
static size_t spare_count;

struct pp_recorder *pp_running_recorder(enum pp_opener opener)
{
    if (PP_UNLIKELY(!pp_running.recorders[opener])) {
        struct pp_recorder *recorder =
            spare_count ? spare_recorders[--spare_count] : pp_host_map(-1, 0, sizeof(*recorder));
        tl_assert2(recorder, "out of memory");
        if (pp_running.serial == UINT32_MAX)
            pp_running.serial = next_serial++;
        pp_recorder_init(recorder, &pp_track_hooks, pp_running.serial,
                         pp_running.name[0] ? pp_running.name : NULL);
        pp_running.recorders[opener] = recorder;
    }
    return pp_running.recorders[opener];
}

void pp_running_retire_recorder(enum pp_opener opener)
{
    if (!pp_running.recorders[opener])
        return;
    pp_recorder_retire(pp_running.recorders[opener]);
    if (!spare_recorders)
        spare_recorders = PP_NEW(struct pp_recorder *, (size_t)VG_N_THREADS * PP_OPENERS);
    if (!pp_running.has_lent_objects)
        spare_recorders[spare_count++] = pp_running.recorders[opener];
    pp_running.recorders[opener] = NULL;
}

void pp_running_rename(const char *name)
{
    pp_running.name_is_final = true;
    PP_COPY(pp_running.name, name);
    for (size_t opener = 0; opener < PP_OPENERS; opener++)
        if (pp_running.recorders[opener])
            pp_recorder_rename(pp_running.recorders[opener], name);
}

void pp_running_suggest_name(const char *name)
{
    if (!pp_running.name_is_final && pp_running.serial != 0) {
        pp_running_rename(name);
        pp_running.name_is_final = false;
    }
}

void pp_running_exit(void)
{
    ThreadId tid = pp_running.tid;
    /* A thread that goes down with its process keeps its iterations open, for the report. */
    for (enum pp_opener opener = 0; opener < PP_OPENERS; opener++)
        if (pp_running.ends_itself || opener == PP_BY_DUMP)
            pp_running_retire_recorder(opener);
    pp_guest_thread_free(&pp_running.guest);
    others[tid] = pp_running = (struct pp_tool_thread){0};
}

void pp_threads_forget_others(void)
{
    VG_(memset)(others, 0, VG_N_THREADS * sizeof(*others));
    next_serial = 1;
    for (size_t opener = 0; opener < PP_OPENERS; opener++)
        if (pp_running.recorders[opener])
            pp_recorder_forget(pp_running.recorders[opener]);
}

void pp_running_restore_counters(void)
{
    VG_(set_shadow_regs_area)
    (pp_running.tid, SHADOW, 0, PP_INLINE_COUNTERS * sizeof(uint64_t),
     (const UChar *)pp_running.guest.raw);
}

void pp_running_sync_counters(void)
{
    if (pp_running.in_generated_code)
        VG_(get_shadow_regs_area)
    (pp_running.tid, (UChar *)pp_running.guest.raw, SHADOW, 0,
     PP_INLINE_COUNTERS * sizeof(uint64_t));
}

static Int blocks_left(void)
{
    return (Int)pp_running_register(offsetof(pp_guest_state, host_EvC_COUNTER));
}

void pp_shorten_time_slice(Int blocks)
{
    /* The block that finds the thread's time slice used up returns to the core. */
    if (blocks < blocks_left())
        VG_(set_shadow_regs_area)
    (pp_running.tid, 0, offsetof(pp_guest_state, host_EvC_COUNTER), sizeof(blocks),
     (const UChar *)&blocks);
}

void pp_end_time_slice(void)
{
    pp_shorten_time_slice(0);
}

bool pp_time_slice_is_over(void)
{
    return blocks_left() <= 0;
}

uint64_t pp_running_register(PtrdiffT offset)
{
    uint64_t value;
    VG_(get_shadow_regs_area)(pp_running.tid, (UChar *)&value, 0, offset, sizeof(value));
    return value;
}
