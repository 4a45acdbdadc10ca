/* SPDX-License-Identifier: MIT */
/* A peak's cost by source line, beside the typical iteration's. */
#ifndef REPORT_SOURCE_LINES_H
#define REPORT_SOURCE_LINES_H

#include "tools/report/model/profile.h"

/* All the places that one line was inlined in, together. */
struct source_line {
    struct frame frame;           /* with the innermost inlined function */
    const struct location *place; /* of one of them */
    uint64_t self;                /* these add up to the peak's cost */
    uint64_t runs;
    uint64_t samples;
    double typical;
    double typical_runs;
};

/* A new array of struct source_line, costliest first; NULL if the peak has no lines. Those that ran
 * only in the typical iteration come last. */
GArray *peak_source_lines(const struct region *region, const struct peak *peak);

#endif
