/* SPDX-License-Identifier: MIT */
/* A profile's cost by the user's line that answers for it. A line answers for its own instructions,
 * and for all that it calls or inlines until the user's code is reached again. */
#ifndef REPORT_ACCOUNTS_H
#define REPORT_ACCOUNTS_H

#include "tools/report/model/profile.h"

/* Who answers for some code. */
struct owner {
    const struct stack *key; /* its line, as a stack of one; NULL if there is none */
    const struct location *place;
    bool is_own;
};

/* One iteration's figures. */
struct line_figures {
    double cost;
    double runs; /* 0 if unknown */
};

struct account {
    struct owner owner;
    struct line_figures figures;
};

/* One real function's lines. */
struct split {
    double cost;
    double unowned;
    GPtrArray *lines; /* struct line_cost, costliest first */
};

struct attribution {
    const struct profile *profile;
    const char *function; /* whose lines answer, or NULL for all of the user's */
    GHashTable *splits;   /* by function */
    GHashTable *owners;   /* by location */
};

struct attribution attribution_new(const struct profile *profile, const char *function);
void attribution_clear(struct attribution *how);
struct owner owner_at(const struct attribution *how, const struct location *place);
/* Who answers for what a node's own lines leave; `above` does for its parent's. */
struct owner owner_of_node(const struct attribution *how, const struct node *node,
                           struct owner above);

/* A new table of struct account, by its owner's key. */
GHashTable *accounts_new(const struct attribution *how);
/* Another build's accounts, under the keys of `now`. `renames` is as align_tree() left it. */
GHashTable *accounts_aligned(GHashTable *now, GHashTable *before, GHashTable *renames);

#endif
