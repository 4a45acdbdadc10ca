/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Valgrind's threads: the engine's part of each, its registers, its name and its recorders. */
#ifndef PP_THREADS_H
#define PP_THREADS_H

#include "engine/thread.h"
#include "guest.h"
#include "recorder/recorder.h"
#include "spin_state.h"

/* What opens an iteration. Each has a recorder, since their iterations need not nest. */
enum pp_opener { PP_BY_API, PP_BY_FUNCTION, PP_BY_DUMP, PP_OPENERS };

struct pp_tool_thread {
    struct pp_guest_thread guest;
    ThreadId tid;
    bool in_generated_code;
    bool signal_pending; /* delivered, but its handler is not known yet */
    bool ends_itself;
    uint32_t serial;
    uint32_t pauses;
    struct pp_recorder *recorders[PP_OPENERS];
    char name[PP_THREAD_NAME_SIZE];
    bool name_is_final;
    /* How many iterations had begun at the last doubt of each kind, and of any. */
    uint64_t doubted_at[PP_INCIDENT_KINDS];
    uint64_t plain_ones_doubted_at; /* the same for PP_UNCLEAR_WORKER, of all but jobs */
    uint64_t last_doubt;
    const struct pp_region *last_region; /* whose iteration ended last */
    struct pp_spin spin;
    /* While it works for another thread's iteration. */
    struct {
        const struct pp_track *track;
        struct pp_map *hazards;
    } lent;
    /* For regions/fibers.c. */
    bool is_in_fiber;      /* or once was */
    bool has_lent_objects; /* its recorder's may be in use elsewhere */
    struct pp_suspended *covered;

    struct {
        bool registered;
        uint64_t zero;
    } cputil;
    struct {
        bool collection_off;
        bool instrumentation_off;
        uint64_t instrumentation_era;
        uint64_t instructions_zero;
        struct pp_track *dump_track;
        uint64_t dump_start[PP_COUNTERS];
    } callgrind;
};

/* The running thread, by value, so that generated code and its helpers reach it directly. */
extern struct pp_tool_thread pp_running;

/* How many iterations have begun. Under Valgrind, that is an iteration's `began`. */
extern uint64_t pp_iteration_order;

/* Its open iterations are not exact. */
PP_INLINE void pp_running_doubt(enum pp_incident doubt)
{
    pp_running.last_doubt = pp_running.doubted_at[doubt] = pp_iteration_order;
}

struct pp_tool_thread *pp_tool_thread(ThreadId tid);
/* Makes `tid` the running thread; true if it is new. */
bool pp_threads_switch(ThreadId tid);
/* In the child of a fork, which has only the running thread. */
void pp_threads_forget_others(void);
void pp_running_exit(void);

/* The inline counters lie in the shadow registers. These copy them to `raw`, and back. */
void pp_running_sync_counters(void);
void pp_running_restore_counters(void);
uint64_t pp_running_register(PtrdiffT offset);

/* From a helper: the core takes over before the next block, and lets another thread run. */
void pp_end_time_slice(void);
/* The same, after so many blocks at most. */
void pp_shorten_time_slice(Int blocks);
/* Outside generated code: whether the core is about to let another thread run. */
bool pp_time_slice_is_over(void);

struct pp_recorder *pp_running_recorder(enum pp_opener opener);
void pp_running_retire_recorder(enum pp_opener opener);
void pp_running_rename(const char *name);
/* Renames a thread that has no name from the API yet. */
void pp_running_suggest_name(const char *name);

#endif
