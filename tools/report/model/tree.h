/* SPDX-License-Identifier: MIT */
/* Building call trees. */
#ifndef REPORT_TREE_H
#define REPORT_TREE_H

#include "model.h"

struct node *node_new(const char *function);
void node_free(struct node *node);
/* Finds or adds it. */
struct node *node_child(struct node *parent, const char *function);
/* The same three in a tree by site. `parent` may be NULL in the last. */
struct node *site_node_new(const struct site *site);
struct node *site_node_child(struct node *parent, const struct site *site);
struct node *site_node_find(const struct node *parent, const struct site *site);
/* A GRcBox, as every `per_call` is. */
struct call_figures *call_figures_new(uint32_t bucket_count);
/* Adds the figures of `from`, and not its children. */
void node_add(struct node *into, const struct node *from);

/* A new tree, from struct recorded_node. NULL if `recorded` is NULL or empty. */
struct node *tree_by_site(const GArray *recorded);
/* Once what it was made from has changed. */
void tree_forget(struct tree_by_name *tree);
/* Of trees by site. Takes `from`. Either may be NULL; roots merge whatever their names. */
void tree_merge(struct node **into, struct node *from);
/* Drops the paths with no calls, which only warm-up or cancelled iterations took. */
void tree_drop_unused(struct node *node);
/* A new tree by name, in which an inlined function's calls are its caller's. Not yet finished. */
struct node *tree_without_inlined(const struct node *root);
/* Of a tree by name: orders the children and derives self costs. A sampled tree shares out `cost`.
 */
void tree_finish(struct node *root, uint64_t cost);
/* Drops the paths that do not pass through a function for which `wanted` holds. The nodes above
 * it then count only what is left, so that self costs still add up. False if nothing is left. */
bool tree_focus(struct node *root, bool (*wanted)(const char *function, const void *context),
                const void *context);

#endif
