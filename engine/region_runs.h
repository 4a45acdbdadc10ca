/* SPDX-License-Identifier: MIT */
/* How often each stretch ran in all of a region's iterations, and the stretches themselves, as the
 * capture has them. */
#ifndef PP_REGION_RUNS_H
#define PP_REGION_RUNS_H

#include "recorder/capture/region.h"
#include "stretches.h"

/* All zeros is empty. */
struct pp_region_runs {
    struct pp_runs_record **pages; /* by number / PP_RUNS_PAGE_STRETCHES; NULL until one runs */
    size_t page_count;
    uint64_t iterations;
};

void pp_region_runs_add(struct pp_region_runs *runs, const struct pp_region *region,
                        const struct pp_ran *ran, bool left_out);
/* The runs that are not left out. */
int64_t pp_region_runs_typical(const struct pp_region_runs *runs, uint64_t stretch);
void pp_region_runs_leave_all_out(struct pp_region_runs *runs);
/* For the session's new epoch. */
void pp_region_runs_restart(struct pp_region_runs *runs);

/* Puts into the capture those stretches that it lacks. */
void pp_stretches_store(const struct pp_ran *ran, const struct pp_region *region);

#endif
