/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which functions --function names. */
#ifndef PP_FUNCTION_PATTERNS_H
#define PP_FUNCTION_PATTERNS_H

#include "base/text.h"
#include "functions.h"

void pp_function_patterns_add(const char *pattern);
bool pp_function_patterns_exist(void);
/* Makes a region of the function that starts at `entry`, if a pattern names it. */
void pp_function_patterns_apply(struct pp_tool_function *function, Addr entry);
/* Does nothing for an empty name, or a function that has a role already. */
void pp_function_make_region(struct pp_tool_function *function, struct pp_span region);

#endif
