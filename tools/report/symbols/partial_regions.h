/* SPDX-License-Identifier: MIT */
/* --function sees calls, and an inlined copy of a function is none. */
#ifndef REPORT_PARTIAL_REGIONS_H
#define REPORT_PARTIAL_REGIONS_H

#include "tools/report/model/model.h"

/* Whether one of the module's functions has an inlined copy of one that the pattern names.
 * `function` is the full name of one that it matched, or NULL. */
bool module_inlines(const struct module *module, const char *sysroot, const char *pattern,
                    const char *function);

/* Counts PP_INLINED_CALLS for the regions that such copies escape. `entries` is the set of stacks
 * that start at a function's first byte, as only those of --function do. */
void mark_partial_regions(struct capture *capture, const char *sysroot, GHashTable *entries);

#endif
