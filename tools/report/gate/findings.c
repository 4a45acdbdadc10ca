/* SPDX-License-Identifier: MIT */
#include "findings.h"

#include <math.h>

struct finding *check_add(struct check *check, struct finding finding)
{
    struct finding *copy = g_memdup2(&finding, sizeof(finding));
    if (copy->test_case && !*copy->test_case)
        copy->test_case = NULL;
    g_ptr_array_add(check->findings, copy);
    check->outcomes[finding.outcome]++;
    return copy;
}

void check_stop(struct check *check, const struct capture *capture, enum test test,
                const struct region *region, const char *reason)
{
    check_add(check, (struct finding){.test = test,
                                      .outcome = OUTCOME_FAILED,
                                      .region = region ? region->name : NULL,
                                      .test_case = region ? region->test_case : NULL,
                                      .in_baseline = capture != check->capture,
                                      .reason = intern(reason)});
}

void check_warn(struct check *check, const char *text)
{
    text = intern(text);
    if (!g_ptr_array_find(check->warnings, text, NULL))
        g_ptr_array_add(check->warnings, (void *)text);
}

void forget_explanations(struct finding *finding)
{
    g_clear_pointer(&finding->explanations[REAL_FUNCTIONS], explanation_free);
    g_clear_pointer(&finding->explanations[WITH_INLINED], explanation_free);
}

bool is_chosen(const struct rules *rules, const char *name)
{
    return !rules->regions->len || g_ptr_array_find(rules->regions, name, NULL);
}

long double value_of(const struct region *region, uint32_t metric, enum statistic statistic)
{
    const struct pp_figures *figures = &region->summary.metrics[metric].figures;
    if (statistic == STATISTIC_MEAN)
        return (long double)figures->sum / (long double)MAX(figures->count, 1);
    if (statistic != STATISTIC_P99)
        return figures->max;
    return region->outline ? region->outline->p99 : summary_percentile(&region->summary, 990);
}

bool grew_too_much(const struct rules *rules, long double value, long double before)
{
    return (value - before) * 1000000 > before * rules->max_growth;
}

const struct peak *worst_peak(const struct region *region, uint32_t metric)
{
    const GPtrArray *lists[] = {region->peaks, region->kept, region->misses};
    for (size_t i = 0; i < PP_COUNT(lists); i++)
        FOR_EACH (const struct peak, peak, lists[i])
            if (!peak->warmup &&
                peak->values[metric] == region->summary.metrics[metric].figures.max)
                return peak;
    return NULL;
}

double finding_growth(const struct finding *finding)
{
    if (finding->reference <= 0)
        return finding->value > 0 ? INFINITY : 0;
    return (double)((finding->value - finding->reference) / finding->reference);
}
