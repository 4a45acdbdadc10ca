/* SPDX-License-Identifier: MIT */
/* What a region does that may take long one day. */
#ifndef REPORT_HAZARDS_H
#define REPORT_HAZARDS_H

#include "waits.h"

struct hazard {
    enum pp_hazard_kind kind;
    const char *name;
    const struct trail *trail; /* has no places for all that were past the limit */
    const struct stack *stack; /* its frames */
    size_t inner_places;       /* of `trail`, out to the function that holds the region */
    uint64_t count;
    uint64_t iterations;
    uint64_t first_iteration;
};

/* As in JSON and on the command line; NULL-ended. */
extern const char *const hazard_kind_names[];

bool capture_sees(const struct capture *capture, enum pp_hazard_kind kind);
/* Leaves one for each name and stack, by kind and then the commonest first. `iterations` is how
 * many the region had, if all are of one process; else 0. */
void hazards_fold(GPtrArray *hazards, uint64_t iterations);

#endif
