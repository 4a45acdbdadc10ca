/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Loops that wait for a clock: they read it again and again, with little work between, and go
 * through no items. */
#ifndef PP_CLOCKS_H
#define PP_CLOCKS_H

#include "vgtool/core/block.h"

/* Valgrind has no vDSO, so the C library asks the kernel. */
void pp_clocks_before_syscall(UInt number);
/* For each call of one of VEX's helpers, which may read the processor's clock. */
void pp_clocks_instrument(struct pp_block *block, const IRDirty *call);

#endif
