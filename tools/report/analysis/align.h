/* SPDX-License-Identifier: MIT */
/* Matching an earlier build's functions and lines with today's, so that what was only inlined,
 * renamed or moved does not look new. */
#ifndef REPORT_ALIGN_H
#define REPORT_ALIGN_H

#include "tools/report/model/model.h"

/* Returns `before` in the shape of `now`, as a new tree; both are by name. `scale` turns the
 * former's sums into the latter's. Each new name of a renamed function goes into `renames`, by its
 * old one. */
struct node *align_tree(const struct node *now, const struct node *before, double scale,
                        GHashTable *renames);

struct aligned_line {
    uint64_t line;
    double cost;
    double runs;
    void *owner;   /* the caller's */
    void *partner; /* the `owner` of the line that it is in the other build, or NULL */
};

/* Of one function in two builds, with no source text to go by. Sorts both, and sets the partners of
 * `now`. Lines keep their order, and most keep their cost. */
void align_lines(GArray *now, GArray *before);

#endif
