/* SPDX-License-Identifier: MIT */
/* What the formats made of call paths have in common. */
#ifndef REPORT_PATHS_H
#define REPORT_PATHS_H

#include "export.h"
#include "tools/report/model/tree.h"

/* A new tree, whose root has the region's name and the part's cost. A peak that has no tree of its
 * own gets its call stack, and a region that has none gets a frame for each region inside it. */
struct node *paths_of(const struct part *part);

/* Takes the cost of `peak` out of the region's `paths`, and returns it as a new tree. NULL if the
 * paths do not hold it, as can happen with samples and nested regions. */
struct node *paths_take(struct node *paths, const struct part *part, const struct peak *peak);

/* As in fmt.h, and never empty: readers drop a frame with no name. */
const char *fmt_node_name(const struct node *node);

#endif
