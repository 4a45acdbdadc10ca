/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells from the code which side of a branch means "not yet", and where that wait is over. */
#ifndef PP_WAITS_H
#define PP_WAITS_H

#include "decode.h"

enum { PP_MAX_WAIT_ENDS = 8 };

struct pp_wait {
    Addr branch;
    Addr start;
    /* To come here is to have gone round once: the branch again, or its copy in the loop. */
    Addr proof;
    bool is_certain; /* no way leads out before that */
    /* Either side may lead round again, so each pass stands on trial from the branch, and the last
     * one counts. */
    bool is_two_sided;
    bool pauses; /* or yields, or has an atomic operation */
    bool takes_lock;
    bool counts_passes; /* and so may give up */
    bool is_marked;     /* only spins.c knows it */
    unsigned end_count;
    Addr ends[PP_MAX_WAIT_ENDS]; /* every way out leads to one */
};

/* A conditional jump, with what its block tells of it. */
struct pp_branch {
    Addr address;
    struct pp_instruction look; /* the last that loads, shortly before it; or an unknown one */
    /* Where the block starts, if it may be in the middle of a pass, with values on the stack that
     * the rest will test. Else 0. */
    Addr pass;
    bool may_decide; /* it follows a load, or a call */
};

bool pp_wait_find(const struct pp_branch *branch, struct pp_wait *wait);

#endif
