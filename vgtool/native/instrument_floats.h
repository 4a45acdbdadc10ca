/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sends floating-point operations to the helpers of float_ops.h, and notices reads of the flags. */
#ifndef PP_INSTRUMENT_FLOATS_H
#define PP_INSTRUMENT_FLOATS_H

#include "vgtool/core/block.h"

/* Adds statement `index` of `in` to the block, or what stands for it. */
void pp_instrument_floats(struct pp_block *block, const IRSB *in, Int index);

#endif
