/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A guest thread: its counters, its shadow stack and the trees that it is building. */
#ifndef PP_GUEST_H
#define PP_GUEST_H

#include "functions.h"
#include "recorder/recorder.h"

/* In the order of the metrics. Generated code adds to the first two, which lie in the thread's
 * shadow registers: instructions and modelled cycles, the primary one first. */
enum pp_counter {
    PP_PRIMARY,
    PP_SECONDARY,
    PP_INLINE_COUNTERS,
    PP_I1_MISSES = PP_INLINE_COUNTERS,
    PP_D1_MISSES,
    PP_LL_MISSES,
    PP_BRANCH_MISSES,
    PP_COUNTERS,
};

enum pp_frame_flag {
    PP_FRAME_STUB = 1,
    PP_FRAME_RESOLVER = 2, /* lazy binding, shown as one call */
    PP_FRAME_API = 4,
    PP_FRAME_WATCHED = 8,
    PP_FRAME_SURVEYED = 16,
    /* These are no calls, but start a run of frames on a stack of their own. */
    PP_FRAME_FIBER = 32,
    PP_FRAME_SIGNAL = 64,
    PP_FRAME_BOUNDARY = PP_FRAME_FIBER | PP_FRAME_SIGNAL,
    PP_FRAME_FINISHED = 128, /* a fiber whose function has returned */
};

struct pp_shadow_frame {
    Addr sp;     /* at the function's entry */
    Addr resume; /* behind the call or jump that led here; 0 if there was none */
    struct pp_function *function;
    uint32_t flags;
    uint32_t interrupted_api;             /* of a signal */
    uint64_t entered[PP_INLINE_COUNTERS]; /* only with a flag */
};

/* Iterations of different lanes need not nest. */
enum pp_lane { PP_LANE_MARKED, PP_LANE_WATCHED, PP_LANE_DUMPS, PP_LANES };

struct pp_track;

struct pp_guest {
    struct pp_shadow_frame *top;
    uint32_t depth; /* of `top`; frame 0 is a boundary */
    uint32_t capacity;
    struct pp_track *tracks;
    struct pp_track *growing_tracks; /* `tracks`, or NULL while calls make no nodes */
    uint32_t holds;                  /* reasons for the counters to stand still */
    uint32_t resolvers;
    uint64_t offset[PP_COUNTERS]; /* a counter's value is its raw count plus this */
    uint64_t raw[PP_COUNTERS];
    uint64_t held_at[PP_COUNTERS];

    struct pp_shadow_frame *frames;
    uint32_t boundaries;
    uint32_t api_frame; /* the depth of the call into libpeakprof, or 0 */
    bool signal_pending;

    ThreadId tid;
    bool in_generated_code;
    bool ends_itself;
    uint32_t serial;
    uint32_t pauses;
    struct pp_recorder *lanes[PP_LANES];
    char name[PP_THREAD_NAME_SIZE];
    bool name_is_final;

    bool has_cputil_counter;
    uint64_t cputil_zero;
    bool collection_off;
    bool instrumentation_off;
    uint64_t instrumentation_era;
    uint64_t instructions_zero;
    struct pp_track *dump_track;
    uint64_t dump_start[PP_COUNTERS];
};

/* The thread at hand, by value, so that generated code and its helpers reach it directly. */
extern struct pp_guest pp_guest;

/* Makes `tid` the thread at hand; it is created the first time. */
void pp_guest_switch(ThreadId tid);
void pp_guest_exit(ThreadId tid);
/* In the child of a fork, which has only the thread at hand. */
void pp_guests_forget(void);

void pp_guest_enter_code(void);
void pp_guest_leave_code(void);
/* A signal's return has put back old shadow registers. */
void pp_guest_restore_counters(void);
/* Brings `raw` up to date. */
void pp_guest_sync(void);
uint64_t pp_guest_register(PtrdiffT offset);

PP_INLINE uint64_t pp_guest_count(unsigned counter)
{
    return PP_UNLIKELY(pp_guest.holds) ? pp_guest.held_at[counter]
                                       : pp_guest.raw[counter] + pp_guest.offset[counter];
}

PP_INLINE void pp_guest_update_growth(void)
{
    pp_guest.growing_tracks = pp_guest.holds || pp_guest.resolvers ? NULL : pp_guest.tracks;
}

void pp_guest_read(uint64_t counts[PP_COUNTERS]);
void pp_guest_hold(void);
void pp_guest_release(void);

struct pp_recorder *pp_guest_lane(enum pp_lane lane);
void pp_guest_rename(const char *name);
/* Renames a thread that has no name from the API yet. */
void pp_guest_suggest_name(const char *name);
void pp_guest_retire_lane(enum pp_lane lane);

#endif
