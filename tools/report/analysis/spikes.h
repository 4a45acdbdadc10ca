/* SPDX-License-Identifier: MIT */
/* A region's outliers, sorted into kinds by the lines that hold their excess. */
#ifndef REPORT_SPIKES_H
#define REPORT_SPIKES_H

#include "blame.h"

struct spike {
    const struct peak *worst;
    struct blame *blame; /* of the worst */
    uint64_t count;
};

/* A new array of struct spike, costliest first. */
GPtrArray *region_spikes(const struct region *region);
/* How many more outliers there were, of kinds that are not known. */
uint64_t unsorted_outliers(const struct region *region, const GPtrArray *spikes);

#endif
