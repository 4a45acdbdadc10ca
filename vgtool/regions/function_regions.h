/* SPDX-License-Identifier: GPL-2.0-or-later */
/* --function: each outermost call of a named function is an iteration. */
#ifndef PP_FUNCTION_REGIONS_H
#define PP_FUNCTION_REGIONS_H

#include "engine/thread.h"

/* The driver's `region_entered` and `region_left`. */
bool pp_function_region_begin(struct pp_guest_thread *thread, struct pp_function *called);
void pp_function_region_end(struct pp_guest_thread *thread, struct pp_function *called,
                            bool returned);

#endif
