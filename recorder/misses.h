/* SPDX-License-Identifier: MIT */
/* The iterations of a row that were furthest over their budgets, and those to hold them against.
 *
 * Only a region with a budget gets slots for them. Where the first budget comes once a row is warm,
 * nothing may be allocated: it takes one of a few lists that the process has ready, or else shares
 * the slots of its peaks. */
#ifndef PP_MISSES_H
#define PP_MISSES_H

#include "ranked.h"

struct pp_misses {
    struct pp_ranked worst;
    struct pp_peer *peers; /* by size; only with exact trees, which are never real-time */
    bool has_sought_room;
};

/* These two need the lock. The second is as pp_ranked_fold. */
bool pp_misses_create(struct pp_misses *misses, bool has_budget);
void pp_misses_fold(struct pp_misses *into, uint32_t row, struct pp_misses *from);

void pp_misses_clear(struct pp_misses *misses);
/* In the child of a fork. */
void pp_misses_forget(void);

/* The list that wants an iteration for its share of its budget, or NULL. */
struct pp_ranked *pp_misses_choose(struct pp_misses *misses, struct pp_ranked *costliest,
                                   const struct pp_metric_figures *metrics,
                                   const struct pp_detail *detail);
/* Its score in that list. */
uint64_t pp_share_of_budget(const struct pp_detail *detail);

#endif
