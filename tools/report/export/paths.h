/* SPDX-License-Identifier: MIT */
/* What the formats made of call paths have in common. */
#ifndef REPORT_PATHS_H
#define REPORT_PATHS_H

#include "export.h"
#include "tools/report/model/tree.h"

/* A new tree, whose root has the region's name and the whole cost of the region or of `peak`.
 * A peak that has no tree of its own gets its call stack. */
struct node *paths_of(const struct region *region, const struct peak *peak);

/* Takes the cost of `peak` out of the region's `paths`, and returns it as a new tree. NULL if the
 * paths do not hold it, as can happen with samples. */
struct node *paths_take(struct node *paths, const struct region *region, const struct peak *peak);

/* As in fmt.h, and never empty: readers drop a frame with no name. */
const char *fmt_node_name(const struct node *node);

#endif
