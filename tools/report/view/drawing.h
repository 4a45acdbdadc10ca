/* SPDX-License-Identifier: MIT */
/* Distributions and trees, drawn in text. */
#ifndef REPORT_DRAWING_H
#define REPORT_DRAWING_H

#include <stdio.h>

#include "tools/report/analysis/explain.h"

/* Bars from the least cost to the greatest, both axes logarithmic; as in fmt.h. */
const char *fmt_bars(const struct summary *summary, unsigned columns);
/* With fewer rows than this, a long path loses its outer levels. */
enum { TREE_ROWS = 22 };
/* The paths that matter, the subject beside the reference. */
void draw_contrast(FILE *out, const struct explanation *explanation, const char *metric,
                   const char *subject, const char *reference, guint most_rows);

#endif
