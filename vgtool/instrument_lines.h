/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Adds to a block the counters of its stretches. All of these do nothing with PEAKPROF_LINES=0. */
#ifndef PP_INSTRUMENT_LINES_H
#define PP_INSTRUMENT_LINES_H

#include "vgtool/core/block.h"

void pp_lines_begin_block(struct pp_block *block, Addr start);
/* What is about to be added to the block must run before the next stretch is counted. */
void pp_lines_avoid_prefix(void);
/* The current instruction costs this much more. Comes before the code of what it prices. */
void pp_lines_price(struct pp_block *block, uint64_t price, bool begins);
/* What was priced so far has run, and the rest may not. */
void pp_lines_end_stretch(struct pp_block *block);
/* Adds to the price of the last stretch's last instruction, even once that has ended. */
void pp_lines_amend(uint64_t price);
void pp_lines_end_block(void);

#endif
