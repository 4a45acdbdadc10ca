/* SPDX-License-Identifier: MIT */
/* Lines are counted apart from call paths. This shares each function's lines among the paths that
 * it ran on, so that each path and each line keeps its cost. */
#ifndef REPORT_LINE_SHARES_H
#define REPORT_LINE_SHARES_H

#include "paths.h"

struct line_share {
    const struct stack *frames; /* out to the node's function */
    uint64_t cost;
};

struct line_shares *line_shares_new(const struct paths *paths);
void line_shares_free(struct line_shares *shares);
/* Once for each node. An array of struct line_share that add up to its own cost, which lasts until
 * the next call. */
const GArray *line_shares_take(struct line_shares *shares, const struct node *node);
/* Where `node` calls `child`, out to the node's function. */
const struct stack *frames_of_call(const struct node *node, const struct node *child);

#endif
