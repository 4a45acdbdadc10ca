/* SPDX-License-Identifier: MIT */
/* Worst cases against their budgets. */
#ifndef REPORT_RANKING_H
#define REPORT_RANKING_H

#include "tools/report/model/budgets.h"

/* The largest share of its budget that an iteration took; negative if the metric has no budget. */
double budget_share(const struct region *region, uint32_t metric);
/* The largest of those. */
double tightest_budget_share(const struct region *region);
/* Those with a budget first, by their share of it; then the others, by their worst cost. */
GPtrArray *ranked_regions(const struct capture *capture);

#endif
