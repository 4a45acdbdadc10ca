/* SPDX-License-Identifier: MIT */
/* A region's hazards by the user's own line. */
#ifndef REPORT_HAZARD_GROUPS_H
#define REPORT_HAZARD_GROUPS_H

#include "tools/report/model/hazards.h"

/* Those of one name that one line leads to. */
struct hazard_group {
    const struct hazard *commonest;
    const struct frame *line; /* in its stack; NULL if it has none */
    uint64_t count;
    uint64_t iterations; /* at least, if there are several stacks */
    uint64_t first_iteration;
    guint stacks;
};

/* The innermost of the user's own code, or else of the region's library; NULL if it has no stack.
 */
const struct frame *hazard_line(const struct hazard *hazard);
/* A new array of struct hazard_group. Those of a line lie together, and the commonest lead. */
GPtrArray *hazard_groups(const GPtrArray *hazards);

#endif
