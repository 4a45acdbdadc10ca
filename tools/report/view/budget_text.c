/* SPDX-License-Identifier: MIT */
#include "budget_text.h"

static const char *fmt_rate(struct rate rate, const char *metric)
{
    const char *amount = rate.parts % PP_RATE_PARTS && rate.parts < 1000 * (uint64_t)PP_RATE_PARTS
                             ? fmt("%.9g %s", (double)rate.parts / PP_RATE_PARTS, fmt_text(metric))
                             : fmt_amount(rate.parts / PP_RATE_PARTS, metric);
    return fmt("%s for each of \"%s\"", amount, fmt_within(rate.tag, 40));
}

const char *fmt_budget_of(const struct capture *capture, const struct region *region,
                          uint32_t metric)
{
    const struct pp_budget_figures *all = &region->summary.metrics[metric].budgets;
    const char *name = capture->metrics[metric];
    if (region->rates[metric].tag)
        return fmt_rate(region->rates[metric], name);
    if (budgets_vary(region, metric))
        return fmt("%s to %s", fmt_value(~all->inverted_min, name), fmt_amount(all->max, name));
    uint64_t budget = tightest_use(region, metric).budget;
    return budget == PP_NO_BUDGET ? "of the time" : fmt_amount(budget, name);
}

const char *fmt_against_budget(const struct capture *capture, const struct peak *peak)
{
    double share = peak_budget_share(peak);
    return fmt("%s its budget of %s",
               share < 2 ? fmt("%.*f%% of", share > 1 && share < 1.01 ? 2 : 0, 100 * share)
                         : fmt("%sx", fmt_number(share)),
               fmt_amount(peak->budget, capture->metrics[peak->budget_metric]));
}

const char *fmt_peak_reference(const struct region *region, const struct peak *peak)
{
    const struct profile *reference =
        miss_has_own_size(region, peak) ? peak_reference(region, peak) : NULL;
    if (!reference)
        return "a typical iteration";
    return reference->scale == 1 ? "an iteration of its size" : "an iteration scaled to its size";
}
