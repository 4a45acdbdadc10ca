/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Adds a helper call where a block leaves a function, or starts one that the tool watches. */
#ifndef PP_INSTRUMENT_CALLS_H
#define PP_INSTRUMENT_CALLS_H

#include "engine/thread.h"
#include "vgtool/core/block.h"

/* Of the block, up to the current statement. */
struct pp_progress {
    uint64_t pending[PP_INLINE_COUNTERS];
    IRExpr *primary; /* the counter's value after the last flush, or NULL if it is to be read */
    bool has_branched;
    bool sets_sp;
    uint64_t in_lines; /* of the primary counter's pending amount */
    Int priced;        /* statements of pp_plain_block */
};

void pp_instrument_entry(struct pp_block *block, Addr address);
/* `guard` may be NULL. */
void pp_instrument_jump(struct pp_block *block, const struct pp_progress *progress, Addr target,
                        IRExpr *guard);
void pp_instrument_end(struct pp_block *block, const struct pp_progress *progress, const IRSB *in);

#endif
