/* SPDX-License-Identifier: MIT */
#include "budgets.h"

#include <math.h>

#include "order.h"

bool region_has_budget(const struct region *region, uint32_t metric)
{
    const struct pp_metric_figures *figures = &region->summary.metrics[metric];
    return region->budgets[metric] != PP_NO_BUDGET || region->rates[metric].tag ||
           figures->budgets.count || figures->over_budget;
}

bool budgets_vary(const struct region *region, uint32_t metric)
{
    return pp_budgets_vary(&region->summary.metrics[metric].budgets);
}

struct budget_use tightest_use(const struct region *region, uint32_t metric)
{
    const struct pp_metric_figures *figures = &region->summary.metrics[metric];
    if (figures->budgets.count)
        return (struct budget_use){figures->budgets.tightest_value,
                                   figures->budgets.tightest_budget};
    /* Older captures have only the last budget. */
    return (struct budget_use){figures->figures.max, region->budgets[metric]};
}

bool peak_is_miss(const struct peak *peak)
{
    return peak->has_budget && peak->values[peak->budget_metric] > peak->budget;
}

double peak_budget_share(const struct peak *peak)
{
    return (double)peak->values[peak->budget_metric] / (double)MAX(peak->budget, 1);
}

bool miss_has_own_size(const struct region *region, const struct peak *peak)
{
    return peak_is_miss(peak) && peak->budget && budgets_vary(region, peak->budget_metric);
}

bool misses_rank_apart(const struct region *region)
{
    if (!region->misses->len)
        return false;
    const struct peak *worst = region->misses->pdata[0];
    return !region->peaks->len || order_peaks(&worst, &region->peaks->pdata[0]) != 0 ||
           budgets_vary(region, worst->budget_metric);
}

const struct peak *region_worst(const struct region *region)
{
    const GPtrArray *list = misses_rank_apart(region) ? region->misses : region->peaks;
    return list->len ? list->pdata[0] : NULL;
}

const struct peak *miss_peer(const struct region *region, const struct peak *miss)
{
    const struct peak *nearest = NULL;
    double least = INFINITY;
    FOR_EACH (const struct thread, thread, region->threads) {
        FOR_EACH (const struct peak, peer, thread->peers) {
            if (peer->budget_metric != miss->budget_metric || !peer->recorded || !peer->budget)
                continue;
            double distance = fabs(log((double)peer->budget / (double)miss->budget));
            if (distance < least || (distance == least && thread == miss->thread)) {
                least = distance;
                nearest = peer;
            }
        }
    }
    return nearest;
}
