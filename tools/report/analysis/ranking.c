/* SPDX-License-Identifier: MIT */
#include "ranking.h"

double budget_share(const struct region *region, uint32_t metric)
{
    struct budget_use use = tightest_use(region, metric);
    return use.budget == PP_NO_BUDGET ? -1 : (double)use.value / (double)MAX(use.budget, 1);
}

double tightest_budget_share(const struct region *region)
{
    double most = -1;
    for (uint32_t metric = 0; metric < PP_MAX_METRICS; metric++)
        most = MAX(most, budget_share(region, metric));
    return most;
}

static int order_by_rank(const void *first, const void *second)
{
    const struct region *a = *(struct region *const *)first;
    const struct region *b = *(struct region *const *)second;
    int order = ORDER(tightest_budget_share(b), tightest_budget_share(a));
    return order ? order
                 : ORDER(b->summary.metrics[0].figures.max, a->summary.metrics[0].figures.max);
}

GPtrArray *ranked_regions(const struct capture *capture)
{
    GPtrArray *regions = g_ptr_array_new();
    g_ptr_array_extend(regions, capture->regions, NULL, NULL);
    g_ptr_array_sort(regions, order_by_rank);
    return regions;
}
