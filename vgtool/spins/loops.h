/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells from the code whether a loop is one of the polls of polls.h, and what it looks at. */
#ifndef PP_LOOPS_H
#define PP_LOOPS_H

#include "decode.h"
#include "vgtool/core/spin_state.h"

enum { PP_LARGEST_LOOK = 64 }; /* in bytes */

/* Of the code from one address on. */
struct pp_code_ahead {
    uint64_t writes;
    bool is_open;
    uint64_t poll; /* or 0 */
    /* 0 if it is surely one. If it may give up, or tests in a call: the instructions within which
     * it leaves, once what it waits for has come. */
    unsigned trial;
    struct pp_graph *graph; /* with a poll */
};

struct pp_registers {
    uint64_t known; /* a bit for each */
    uint64_t values[PP_FLAGS + 1];
};

const struct pp_code_ahead *pp_look_ahead(Addr address);
void pp_loops_forget_addresses(void);

/* Of the code that a call returns to. A poll may also just follow that call. */
bool pp_polls_around_call(const struct pp_code_ahead *code);
bool pp_poll_holds(const struct pp_code_ahead *code, Addr instruction);
/* As a delay is. A spin-wait that starts at the poll's own test leaves all of it out. */
bool pp_poll_holds_branch(const struct pp_code_ahead *code, Addr branch);
bool pp_poll_may_end_itself(const struct pp_code_ahead *code);
/* The places in memory that its ways out go by, as far as they are known; gives how many. */
unsigned pp_poll_list_looks(const struct pp_code_ahead *code, const struct pp_registers *registers,
                            struct pp_watched *looks, unsigned room);

#endif
