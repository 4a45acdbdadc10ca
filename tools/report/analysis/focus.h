/* SPDX-License-Identifier: MIT */
/* Keeping only the paths through one function, real or inlined. `name` is what --function takes, or
 * a glob over the whole name as it is shown. Each returns false if nothing is left. */
#ifndef REPORT_FOCUS_H
#define REPORT_FOCUS_H

#include "explain.h"

/* Cuts down its trees by name. Its sites and lines stay whole, and so do the explanations. */
bool focus_region(struct region *region, const char *name);
/* Leaves it fit only to be drawn. */
bool focus_explanation(struct explanation *explanation, const char *name);
/* `name` is a pattern as for --function. */
bool function_is_named(const char *function, const void *name);

#endif
