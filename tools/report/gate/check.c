/* SPDX-License-Identifier: MIT */
/* Applies the rules. Whatever could not be checked is a failure, never a pass. */
#include <string.h>

#include "findings.h"
#include "new_hazards.h"

const char *const statistic_names[] = {"max", "p99", "mean", "interval", NULL};

static void explain_miss(struct finding *finding, const struct region *region,
                         const struct peak *peak)
{
    finding->peak = peak;
    finding->measured = region;
    for (enum detail detail = REAL_FUNCTIONS; peak && detail <= WITH_INLINED; detail++)
        finding->explanations[detail] = explain_peak(region, peak, detail);
}

static void check_budget(struct check *check, const struct region *region,
                         const struct budget *budget, enum statistic statistic)
{
    long double value = value_of(region, budget->metric, statistic);
    bool failed = value > budget->limit;
    struct finding *finding =
        check_add(check, (struct finding){.test = TEST_BUDGET,
                                          .outcome = failed ? OUTCOME_FAILED : OUTCOME_PASSED,
                                          .region = region->name,
                                          .test_case = region->test_case,
                                          .statistic = statistic,
                                          .metric = check->capture->metrics[budget->metric],
                                          .value = value,
                                          .reference = budget->limit});
    if (failed && statistic == STATISTIC_MAX)
        explain_miss(finding, region, worst_peak(region, budget->metric));
}

static const struct peak *peak_with(const struct region *region, uint32_t metric,
                                    struct budget_use use)
{
    FOR_EACH (const struct peak, miss, region->misses)
        if (miss->budget_metric == metric && miss->values[metric] == use.value &&
            miss->budget == use.budget)
            return miss;
    return use.value == region->summary.metrics[metric].figures.max && !budgets_vary(region, metric)
               ? worst_peak(region, metric)
               : NULL;
}

static void check_own_budget(struct check *check, const struct region *region, uint32_t metric)
{
    const struct pp_metric_figures *figures = &region->summary.metrics[metric];
    struct budget_use use = tightest_use(region, metric);
    /* None had the tag, which is a failure of its own. */
    if (use.budget == PP_NO_BUDGET && !figures->over_budget)
        return;
    struct finding *finding = check_add(
        check, (struct finding){.test = TEST_PROGRAM_BUDGET,
                                .outcome = figures->over_budget ? OUTCOME_FAILED : OUTCOME_PASSED,
                                .region = region->name,
                                .test_case = region->test_case,
                                .metric = check->capture->metrics[metric],
                                .value = use.value,
                                .reference = use.budget,
                                .over_budget = figures->over_budget,
                                .budgets_vary = budgets_vary(region, metric)});
    if (figures->over_budget && use.value > use.budget)
        explain_miss(finding, region, peak_with(region, metric, use));
}

static void add_hazards(struct check *check, const struct region *region, enum test test,
                        GPtrArray *hazards, bool is_ambiguous)
{
    check_add(check, (struct finding){.test = test,
                                      .outcome = hazards->len ? OUTCOME_FAILED : OUTCOME_PASSED,
                                      .region = region->name,
                                      .test_case = region->test_case,
                                      .hazards = g_ptr_array_ref(hazards),
                                      .is_ambiguous = is_ambiguous});
}

static bool forbids_a_kind(const struct rules *rules)
{
    return memchr(rules->forbids, true, sizeof(rules->forbids));
}

static void check_forbidden_hazards(struct check *check, const struct region *region)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    FOR_EACH (struct hazard, hazard, region->hazards)
        if (check->rules->forbids[hazard->kind] &&
            !hazard_is_allowed(hazard, check->rules->allowed))
            g_ptr_array_add(found, hazard);
    add_hazards(check, region, TEST_HAZARDS, found, false);
}

static void check_new_hazards(struct check *check, const struct region *region)
{
    const struct rules *rules = check->rules;
    const struct region *baseline =
        capture_region_in(rules->baseline, region->name, region->test_case);
    if (!region_has_run(baseline) && !rules->forbids_new)
        return;
    g_autoptr(GPtrArray) before = !baseline ? g_ptr_array_new()
                                  : baseline->outline
                                      ? g_ptr_array_ref(baseline->outline->hazard_sites)
                                      : hazard_sites(baseline->hazards);
    bool is_ambiguous = false;
    g_autoptr(GPtrArray) all = new_hazards(region->hazards, before, &is_ambiguous);
    g_autoptr(GPtrArray) failing = g_ptr_array_new();
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    FOR_EACH (struct hazard, hazard, all) {
        if (rules->forbids[hazard->kind] || hazard_is_allowed(hazard, rules->allowed))
            continue;
        if (capture_sees(rules->baseline, hazard->kind))
            g_ptr_array_add(rules->forbids_new || hazard_can_wait(hazard) ? failing : others,
                            hazard);
        else
            check_warn(check,
                       fmt("the baseline could not see hazards of the kind \"%s\", so new ones "
                           "are not found; make it again",
                           hazard_kind_names[hazard->kind]));
    }
    if (rules->forbids_new || failing->len)
        add_hazards(check, region, rules->forbids_new ? TEST_NEW_HAZARDS : TEST_NEW_WAITS, failing,
                    is_ambiguous);
    if (!others->len)
        return;
    struct finding notice = {.test = TEST_NEW_HAZARDS,
                             .region = region->name,
                             .test_case = region->test_case,
                             .hazards = g_steal_pointer(&others),
                             .is_ambiguous = is_ambiguous};
    g_ptr_array_add(check->notices, g_memdup2(&notice, sizeof(notice)));
}

static void check_region(struct check *check, const struct region *region)
{
    const struct rules *rules = check->rules;
    bool chosen = is_chosen(rules, region->name);
    bool given[PP_MAX_METRICS] = {false};
    if (rules->baseline && chosen)
        check_against_baseline(check, region);
    if (rules->baseline && chosen)
        check_new_hazards(check, region);
    if (forbids_a_kind(rules) && chosen)
        check_forbidden_hazards(check, region);
    for (guint i = 0; i < rules->budgets->len; i++) {
        const struct budget *budget = &g_array_index(rules->budgets, struct budget, i);
        if (budget->region != region->name)
            continue;
        for (enum statistic each = 0; each < STATISTIC_INTERVAL; each++) {
            given[budget->metric] |= rules->on[each];
            if (rules->on[each])
                check_budget(check, region, budget, each);
        }
        if (rules->on[STATISTIC_INTERVAL])
            check_interval(check, region, NULL, budget->limit);
    }
    for (uint32_t i = 0; i < check->capture->metric_count; i++) {
        bool own = chosen && !given[i] && region_has_budget(region, i);
        if (own)
            check_own_budget(check, region, i);
        if (own || given[i] || (i == 0 && chosen && rules->baseline))
            require_metric(check, check->capture, region, i);
    }
}

static int order_findings(const void *first, const void *second)
{
    const struct finding *a = *(struct finding *const *)first;
    const struct finding *b = *(struct finding *const *)second;
    if (a->outcome != b->outcome)
        return ORDER(a->outcome, b->outcome);
    if (a->outcome != OUTCOME_FAILED)
        return 0;
    return a->metric && b->metric ? ORDER(finding_growth(b), finding_growth(a))
                                  : ORDER(a->test, b->test);
}

static void finding_free(struct finding *finding)
{
    forget_explanations(finding);
    g_clear_pointer(&finding->hazards, g_ptr_array_unref);
    g_free(finding);
}

static int order_gains(const void *first, const void *second)
{
    return ORDER(finding_growth(*(struct finding *const *)first),
                 finding_growth(*(struct finding *const *)second));
}

static struct check *empty_check(const struct capture *capture, const struct rules *rules)
{
    struct check *check = g_new0(struct check, 1);
    check->capture = capture;
    check->rules = rules;
    check->findings = g_ptr_array_new_with_free_func((GDestroyNotify)finding_free);
    check->notices = g_ptr_array_new_with_free_func((GDestroyNotify)finding_free);
    check->warnings = g_ptr_array_new();
    check->gains = g_ptr_array_new();
    return check;
}

struct check *check_of_baseline(const struct rules *rules)
{
    struct check *check = empty_check(NULL, rules);
    check_gaps(check, rules->baseline);
    FOR_EACH (const struct region, region, rules->baseline->regions)
        if (is_chosen(rules, region->name))
            require_metric(check, rules->baseline, region, 0);
    return check;
}

/* What concerns the whole of a run with one case concerns that case. */
static void name_only_case(struct check *check)
{
    g_autoptr(GPtrArray) cases = capture_cases(check->capture);
    const char *only = cases->len == 1 ? cases->pdata[0] : "";
    FOR_EACH (struct finding, finding, check->findings)
        if (!finding->test_case && *only)
            finding->test_case = only;
}

struct check *check_new(const struct capture *capture, const struct rules *rules)
{
    struct check *check = empty_check(capture, rules);
    check_gaps(check, capture);
    if (rules->baseline) {
        warn_of_baseline(check);
        check_gaps(check, rules->baseline);
    }
    check_presence(check);
    FOR_EACH (const struct region, region, capture->regions)
        if (region_has_run(region))
            check_region(check, region);
    name_only_case(check);
    g_ptr_array_sort(check->findings, order_findings);
    g_ptr_array_sort(check->gains, order_gains);
    g_ptr_array_extend(check->warnings, capture->warnings, NULL, NULL);
    return check;
}

void check_free(struct check *check)
{
    g_ptr_array_unref(check->findings);
    g_ptr_array_unref(check->notices);
    g_ptr_array_unref(check->warnings);
    g_ptr_array_unref(check->gains);
    g_free(check);
}
