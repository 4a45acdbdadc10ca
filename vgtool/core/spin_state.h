/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A thread's part in vgtool/spins/spins.h, polls.h and clocks.h. */
#ifndef PP_SPIN_STATE_H
#define PP_SPIN_STATE_H

#include "engine/stretches.h"

struct pp_spin {
    struct pp_wait *wait; /* NULL unless the counters stand still for one */
    bool is_proven;
    bool has_succeeded;
    /* What ran and may yet count, while the stretches' counters are another thread's. */
    uint32_t held_count;
    struct pp_stretch_runs *held;
    /* The wait that goes on when a signal's handler returns to that address. */
    struct pp_wait *interrupted;
    pp_address interrupted_at;
    /* What a poll looks at, while other threads run. */
    uint32_t watched_count;
    struct pp_watched {
        pp_address address;
        unsigned size;
        bool is_flag; /* it matters only whether it is 0 */
        uint64_t digest;
    } watched[8];
    pp_address poll_at; /* where that poll goes on, in the frame of this depth */
    uint32_t poll_depth;
    uint64_t trial_end; /* in raw instructions: to leave it by then is to have waited; or 0 */
    struct pp_clock_reads {
        uint64_t place; /* the call path by which passes are counted; or 0 */
        uint64_t ran;   /* at the last read */
        uint32_t passes;
        uint32_t idle_passes; /* the last of those, in which nothing was counted */
        uint32_t elsewhere;   /* reads on other paths, in this pass */
    } clock_reads;
};

#endif
