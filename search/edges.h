/* SPDX-License-Identifier: MIT */
/* What one run of the target costs: the edges of its control flow, as clang's guards report them.
 */
#ifndef PP_SEARCH_EDGES_H
#define PP_SEARCH_EDGES_H

#include <stdbool.h>
#include <stdint.h>

/* Further edges share the numbers of earlier ones. */
enum { PP_MAX_EDGES = 1 << 22, PP_SHAPE_SIZE = 256 };

/* Where a cost lies: the hits of the edges, by the remainder of their numbers. */
struct pp_shape {
    uint64_t hits[PP_SHAPE_SIZE];
};

struct pp_run {
    uint64_t cost; /* this and the next of its costliest iteration */
    struct pp_shape shape;
    uint32_t edge_count;
    uint32_t edges[PP_MAX_EDGES];
    uint32_t most_hits[PP_MAX_EDGES]; /* by edge, in any one iteration */
};

extern struct pp_run pp_run;
/* Hits count only while this is set. */
extern bool pp_edges_count;

bool pp_edges_exist(void);
/* Adds the hits since the last call to the run, as an iteration; or drops them. */
void pp_edges_close(bool is_kept);
void pp_run_clear(void);

#endif
