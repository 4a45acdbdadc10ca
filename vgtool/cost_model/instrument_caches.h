/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The generated code that feeds the cache simulation. */
#ifndef PP_INSTRUMENT_CACHES_H
#define PP_INSTRUMENT_CACHES_H

#include "vgtool/core/block.h"

/* The first goes before each statement, the second at the block's end. */
void pp_instrument_caches(struct pp_block *block, const IRStmt *statement);
void pp_instrument_last_branch(struct pp_block *block, const IRSB *in);

#endif
