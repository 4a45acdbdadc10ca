/* SPDX-License-Identifier: MIT */
/* The stacks sampled in one iteration, as a tree in fixed memory. */
#ifndef PP_SAMPLE_TREE_H
#define PP_SAMPLE_TREE_H

#include "lib/unwind/unwinder.h"
#include "recorder/samples.h"

struct pp_sample_tree {
    struct pp_sample_tree *next_free;
    uint32_t count;
    struct pp_path_node nodes[PP_SAMPLE_NODES];
    struct pp_node_links links[PP_SAMPLE_NODES];
    uintptr_t caller_sp[PP_SAMPLE_NODES];
};

struct pp_sample_leaf {
    pp_code code; /* PP_CODE_SAMPLED_AT, PP_CODE_KERNEL and the like */
    uint64_t samples;
};

void pp_sample_tree_clear(struct pp_sample_tree *tree);
/* `frames` are innermost first, and `whole` if none is missing. Safe in a signal handler. */
void pp_sample_tree_add(struct pp_sample_tree *tree, const struct pp_frame *frames, size_t count,
                        bool whole, struct pp_sample_leaf leaf, const struct pp_region *region);
/* Makes the function that ended the region, whose stack pointer is `sp`, the root. */
void pp_sample_tree_finish(struct pp_sample_tree *tree, uintptr_t sp);
/* After that. A `code` of 0 is the root itself; `place` lies in it, in case it has no name yet. */
void pp_sample_tree_add_to_root(struct pp_sample_tree *tree, struct pp_sample_leaf leaf,
                                uintptr_t place, const struct pp_region *region);
/* Adds node `index` of a finished tree, whose nodes come in order, below the root; one whose root
 * is the same, or unknown, is added to the root. `targets` is for where each one went. */
void pp_sample_tree_graft(struct pp_sample_tree *tree, uint16_t *targets, uint32_t index,
                          const struct pp_path_node *node, const struct pp_region *region);

#endif
