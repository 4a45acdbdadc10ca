/* SPDX-License-Identifier: MIT */
/* Iterations against their own budgets. */
#ifndef REPORT_BUDGETS_H
#define REPORT_BUDGETS_H

#include "model.h"

struct budget_use {
    uint64_t value;
    uint64_t budget; /* or PP_NO_BUDGET */
};

/* Whether the run had one in that metric, at any time. */
bool region_has_budget(const struct region *region, uint32_t metric);
bool budgets_vary(const struct region *region, uint32_t metric);
/* Of the iteration that took the largest share of its budget. */
struct budget_use tightest_use(const struct region *region, uint32_t metric);

bool peak_is_miss(const struct peak *peak);
/* 1 is all of it. */
double peak_budget_share(const struct peak *peak);
/* Whether it is a miss, and iterations had budgets of other sizes too. */
bool miss_has_own_size(const struct region *region, const struct peak *peak);
/* Whether the misses are more than the costliest iterations over again. */
bool misses_rank_apart(const struct region *region);
/* What reports begin with: the worst miss, or else the costliest; NULL if there is neither. */
const struct peak *region_worst(const struct region *region);
/* Of those that kept their budget, the one whose budget is nearest to the miss's; or NULL. */
const struct peak *miss_peer(const struct region *region, const struct peak *miss);

#endif
