/* SPDX-License-Identifier: MIT */
/* Sampled call paths, as trees in fixed memory. */
#ifndef PP_SAMPLES_H
#define PP_SAMPLES_H

#include "format/format.h"

/* Only while a tree is under half full does it tell call sites and lines apart. */
enum { PP_SAMPLE_NODES = 2048, PP_ROW_SAMPLE_NODES = 4 * PP_SAMPLE_NODES };

struct pp_region;

struct pp_node_links {
    uint16_t first_child;
    uint16_t next_sibling;
};

/* Where the parts of one such tree lie. */
struct pp_linked_tree {
    struct pp_path_node *nodes;
    struct pp_node_links *links;
    uint32_t *count;
    uint32_t capacity;
};

/* Leaves only the root. */
void pp_linked_tree_clear(struct pp_linked_tree tree, pp_code root);
/* Finds or adds the child; returns `parent` itself if there is no room at all. Signal-safe. */
uint32_t pp_linked_tree_child(struct pp_linked_tree tree, uint32_t parent, pp_code function,
                              pp_code call_site, const struct pp_region *region);

/* The samples of all of a row's iterations. */
struct pp_samples {
    struct pp_peak_record *record;
    struct pp_node_links links[PP_ROW_SAMPLE_NODES];
};

/* The caller holds the lock. */
struct pp_samples *pp_samples_create(uint32_t row);
void pp_samples_add(struct pp_samples *all, const struct pp_path_node *nodes, uint32_t count,
                    const struct pp_region *region);

#endif
