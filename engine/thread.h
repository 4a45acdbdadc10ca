/* SPDX-License-Identifier: MIT */
/* A guest thread: its counters, its shadow stack and its open tracks. Nothing in it points into it,
 * so a driver may keep the running one at a fixed address and copy the others away. */
#ifndef PP_GUEST_THREAD_H
#define PP_GUEST_THREAD_H

#include "driver.h"

/* In the order of the metrics. The driver's generated code adds to the inline ones: instructions
 * and modelled cycles, the primary one first. It adds to the others through `offset`. */
enum pp_counter { PP_PRIMARY, PP_SECONDARY, PP_INLINE_COUNTERS, PP_COUNTERS = 6 };

enum pp_frame_flag {
    PP_FRAME_STUB = 1,
    PP_FRAME_RESOLVER = 2, /* lazy binding, shown as one call */
    PP_FRAME_API = 4,
    PP_FRAME_REGION = 8,
    PP_FRAME_TIMED = 16,
    /* These are no calls, but start a run of frames on a stack of their own. */
    PP_FRAME_FIBER = 32,
    PP_FRAME_SIGNAL = 64,
    PP_FRAME_BOUNDARY = PP_FRAME_FIBER | PP_FRAME_SIGNAL,
    PP_FRAME_FINISHED = 128, /* a fiber whose function has returned */
};

struct pp_shadow_frame {
    pp_address sp;     /* at the function's entry */
    pp_address resume; /* behind the call or jump that led here; 0 if unknown */
    struct pp_function *function;
    uint32_t flags;
    uint32_t by_jump;
    union {
        uint64_t entered[PP_INLINE_COUNTERS]; /* of a call with a flag */
        uint32_t interrupted_api;             /* of a signal */
        pp_address suspended_at; /* of a fiber: where the frames below it go on, if that is kept */
    };
};

struct pp_track;

struct pp_guest_thread {
    struct pp_shadow_frame *top;
    uint32_t depth; /* of `top`; frame 0 is a boundary */
    uint32_t capacity;
    struct pp_track *tracks;
    struct pp_track *growing_tracks; /* `tracks`, or NULL while calls make no nodes */
    uint32_t freezes;                /* reasons for the counters to stand still */
    uint32_t resolvers;
    int64_t stub_cost;            /* of the stub that led to the last of them */
    uint64_t offset[PP_COUNTERS]; /* a counter's value is its raw count plus this */
    uint64_t raw[PP_COUNTERS];
    uint64_t frozen_at[PP_COUNTERS];
    struct pp_shadow_frame *frames;
    uint32_t api_frame; /* the depth of the call into libpeakprof, or 0 */
};

void pp_guest_thread_init(struct pp_guest_thread *thread);
void pp_guest_thread_free(struct pp_guest_thread *thread);

/* As of the last event or sync. */
PP_INLINE uint64_t pp_counter_value(const struct pp_guest_thread *thread, unsigned counter)
{
    return PP_UNLIKELY(thread->freezes) ? thread->frozen_at[counter]
                                        : thread->raw[counter] + thread->offset[counter];
}

void pp_counters_read(struct pp_guest_thread *thread, uint64_t counts[PP_COUNTERS]);
/* Until the matching thaw, nothing is counted and calls make no nodes. They nest. */
void pp_counters_freeze(struct pp_guest_thread *thread);
void pp_counters_thaw(struct pp_guest_thread *thread);

PP_INLINE void pp_update_growing_tracks(struct pp_guest_thread *thread)
{
    thread->growing_tracks = thread->freezes || thread->resolvers ? NULL : thread->tracks;
}

#endif
