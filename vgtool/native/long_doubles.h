/* SPDX-License-Identifier: GPL-2.0-or-later */
/* VEX has doubles for the x87's registers. A value that does not fit makes the open iterations
 * not exact. If the lost bits may then have decided something, so are all later ones. */
#ifndef PP_LONG_DOUBLES_H
#define PP_LONG_DOUBLES_H

#include "vgtool/core/core.h"

void pp_long_double_check_fit(long double value);
/* The instruction compares or subtracts the two, or turns `a` into the whole number `b`. */
void pp_long_double_check_tie(Addr instruction, double a, double b);

#endif
