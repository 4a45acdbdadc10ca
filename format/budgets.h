/* SPDX-License-Identifier: MIT */
/* Shares of budgets, in integers. */
#ifndef PP_FORMAT_BUDGETS_H
#define PP_FORMAT_BUDGETS_H

#include "format.h"

/* Positive if the first value takes more of its budget than the second; 0 if as much. */
PP_INLINE int pp_order_shares(uint64_t value, uint64_t budget, uint64_t other_value,
                              uint64_t other_budget)
{
    struct pp_wide a = pp_wide_product(value, PP_MAX(other_budget, 1U));
    struct pp_wide b = pp_wide_product(other_value, PP_MAX(budget, 1U));
    if (a.high != b.high)
        return a.high > b.high ? 1 : -1;
    return (a.low > b.low) - (a.low < b.low);
}

PP_INLINE void pp_budget_figures_merge(struct pp_budget_figures *into,
                                       const struct pp_budget_figures *from)
{
    if (!from->count)
        return;
    int order = into->count ? pp_order_shares(from->tightest_value, from->tightest_budget,
                                              into->tightest_value, into->tightest_budget)
                            : 1;
    if (order > 0 || (order == 0 && from->tightest_budget > into->tightest_budget)) {
        into->tightest_value = from->tightest_value;
        into->tightest_budget = from->tightest_budget;
    }
    into->inverted_min = PP_MAX(into->inverted_min, from->inverted_min);
    into->max = PP_MAX(into->max, from->max);
    into->sum += PP_MIN(from->sum, UINT64_MAX - into->sum);
    into->count += from->count;
}

PP_INLINE bool pp_budgets_vary(const struct pp_budget_figures *budgets)
{
    return budgets->count && ~budgets->inverted_min != budgets->max;
}

/* Budgets are of about one size if this is equal: there are four sizes for each power of two. */
PP_INLINE unsigned pp_budget_size(uint64_t budget)
{
    return pp_bucket(budget) >> (PP_BUCKET_BITS - 2);
}

#endif
