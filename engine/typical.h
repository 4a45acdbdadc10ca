/* SPDX-License-Identifier: MIT */
/* Telling a region's ordinary iterations from its outliers, as each one ends. The typical iteration
 * is the mean of the ordinary ones. Should the median move so far that they no longer are, it is
 * begun anew, in a new era. */
#ifndef PP_TYPICAL_H
#define PP_TYPICAL_H

#include "base/compiler.h"

enum { PP_COST_SAMPLES = 128 };

/* All zeros has seen nothing. */
struct pp_typical {
    uint64_t seen;
    uint64_t next_review;
    uint64_t median;
    uint64_t fence;
    uint32_t era;
    uint64_t count; /* of this era's ordinary iterations */
    uint64_t costliest;
    uint64_t recent[2]; /* the greatest cost in this block of iterations, and in the one before */
    uint64_t samples[PP_COST_SAMPLES]; /* each cost so far is here with the same chance */
};

enum pp_verdict {
    PP_ORDINARY,
    PP_COSTLIEST_ORDINARY,
    PP_FIRST_OF_ERA, /* ordinary, and all before it are now to be left out */
    PP_OUTLIER,
};

enum pp_verdict pp_typical_judge(struct pp_typical *typical, uint64_t cost);

#endif
