/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Follows the code from one side of a branch, in search of idle loops: those in which a pass
 * leaves nothing for the next, so that only a change to memory from outside can end them.
 * One with a `pause` may also count its passes, to give up in time. */
#ifndef PP_PATHS_H
#define PP_PATHS_H

#include "decode.h"

struct pp_step {
    Addr address;
    struct pp_instruction instruction;
    unsigned depth; /* of calls */
    /* A bit for each register, and then for each place on the stack. */
    uint64_t reads;
    uint64_t writes;
    uint64_t changes; /* `writes`, without what a callee restores */
    uint64_t counter; /* of passes, which it steps; that is in none of the above */
    int32_t sp;
    bool looks;   /* at memory other than the stack */
    bool decides; /* a branch of an idle loop that goes by what the pass saw in memory */
};

PP_INLINE bool pp_step_is_import(const struct pp_step *step)
{
    return step->instruction.operation == PP_OP_JUMP_IMPORT ||
           step->instruction.operation == PP_OP_CALL_IMPORT;
}

/* `path[loop]` to `path[count - 1]` are an idle loop. `waits`: it has a pause, a yield or an atomic
 * operation. */
typedef void pp_loop_visitor(const struct pp_step *path, unsigned loop, unsigned count, bool waits,
                             void *context);

/* Takes no path through `avoided`, and gives up on long ones. */
void pp_each_idle_loop(Addr start, Addr avoided, pp_loop_visitor *visit, void *context);

#endif
