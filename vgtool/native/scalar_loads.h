/* SPDX-License-Identifier: GPL-2.0-or-later */
/* VEX loads a float as a store of zeros to the whole register, and one to its first lane. The
 * processor cannot forward the two to the next read of it, and stalls. */
#ifndef PP_SCALAR_LOADS_H
#define PP_SCALAR_LOADS_H

#include "vgtool/core/block.h"

/* Adds the statement, or what makes one store of those two. It has been priced as it was. */
void pp_add_joining_lanes(struct pp_block *block, IRStmt *statement);

#endif
