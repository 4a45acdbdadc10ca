/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Rust takes a free lock with a compare-and-swap, and no call. That it is a lock shows only on the
 * other side of the branch behind it, by the function that is called there. */
#ifndef PP_INSTRUMENT_LOCKS_H
#define PP_INSTRUMENT_LOCKS_H

#include "vgtool/core/block.h"

/* Before the exit that statement `index` is. */
void pp_instrument_lock(struct pp_block *block, const IRSB *in, Int index);

#endif
