/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A thread's part in vgtool/spins/spins.h and polls.h. */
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
        uint64_t value;
    } watched[4];
};

#endif
