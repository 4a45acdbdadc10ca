/* SPDX-License-Identifier: MIT */
/* What the formats made of call paths have in common. */
#ifndef REPORT_PATHS_H
#define REPORT_PATHS_H

#include "export.h"
#include "tools/report/model/tree.h"

struct paths {
    /* It has the region's name and the part's cost. What was recorded hangs below it by site. */
    struct node *root;
    GHashTable *lines; /* struct line_cost; or NULL */
};

/* A peak that has no tree of its own gets its call stack, and a region that has none gets a frame
 * for each region inside it. */
struct paths paths_of(const struct part *part);
/* Takes the cost of `peak` out of the region's `paths`, and returns it. It has no root if the paths
 * do not hold it, as can happen with samples and nested regions. */
struct paths paths_take(struct paths *paths, const struct part *part, const struct peak *peak);
void paths_clear(struct paths *paths);

/* As in fmt.h, and never empty: readers drop a frame with no name. */
const char *fmt_frame_name(const char *function);

#endif
