/* SPDX-License-Identifier: MIT */
/* Whether all that is to be judged was measured. */
#include <string.h>

#include "findings.h"
#include "gaps.h"

/* A fault shows as a metric that lags behind the fullest, unless it took them all. */
static uint64_t iterations_with_faults(const struct capture *capture, const struct region *region)
{
    uint64_t faults = 0;
    for (unsigned kind = 0; kind < INCIDENT_SLOTS; kind++)
        faults += gap_of_incident(kind) == GAP_METRIC_LOSS ? region->incidents[kind] : 0;
    /* Without one, a metric lags only in a capture that was read in mid-iteration. */
    if (!faults)
        return 0;
    uint64_t most = 0;
    for (uint32_t i = 0; i < capture->metric_count; i++)
        most = MAX(most, region->summary.metrics[i].figures.count);
    for (uint32_t i = 0; i < capture->metric_count; i++)
        faults -= MIN(faults, most - region->summary.metrics[i].figures.count);
    return most + faults;
}

void require_metric(struct check *check, const struct capture *capture, const struct region *region,
                    uint32_t metric)
{
    if (!region)
        return;
    uint64_t all = iterations_with_faults(capture, region);
    uint64_t seen = region->summary.metrics[metric].figures.count;
    if (seen < all)
        check_stop(check, capture, TEST_WHOLE, region,
                   fmt("a counter fault left %s without %s", fmt_plural(all - seen, "iteration"),
                       capture->metrics[metric]));
}

static bool is_given_budget(const struct rules *rules, const char *name)
{
    for (guint i = 0; i < rules->budgets->len; i++)
        if (g_array_index(rules->budgets, struct budget, i).region == name)
            return true;
    return false;
}

/* Whether a --budget takes the place of each one that the region had for the units of a tag. */
static bool are_rates_replaced(const struct rules *rules, const struct region *region)
{
    bool replaced[PP_MAX_METRICS] = {false};
    for (guint i = 0; i < rules->budgets->len; i++) {
        const struct budget *budget = &g_array_index(rules->budgets, struct budget, i);
        replaced[budget->metric] |=
            budget->region == region->name && memchr(rules->on, true, STATISTIC_INTERVAL);
    }
    for (uint32_t i = 0; i < PP_MAX_METRICS; i++)
        if (region->rates[i].tag && !replaced[i] && is_chosen(rules, region->name))
            return false;
    return true;
}

static const char *fmt_incident(unsigned kind, uint64_t count)
{
    if (kind == PP_INLINED_CALLS)
        return fmt("the count is not exact: %s", pp_incident_text(kind));
    return fmt("%s%s (%s)", pp_doubt_name(kind) ? "the count is not exact: " : "",
               pp_incident_text(kind), fmt_plural(count, "time"));
}

static void check_region_gaps(struct check *check, const struct capture *capture,
                              const struct region *region)
{
    const struct rules *rules = check->rules;
    bool is_baseline = capture != check->capture;
    bool is_given = !is_baseline && is_given_budget(rules, region->name);
    if (!is_given && !is_chosen(rules, region->name))
        return;
    for (unsigned kind = 0; kind < INCIDENT_SLOTS; kind++) {
        enum gap gap = gap_of_incident(kind);
        if (region->incidents[kind] && gap != GAP_NONE &&
            (gap != GAP_BUDGET ||
             (!is_baseline && !(is_given && are_rates_replaced(rules, region)))) &&
            (gap != GAP_METRIC_LOSS || !region_has_run(region)))
            check_stop(check, capture, TEST_WHOLE, region,
                       fmt_incident(kind, region->incidents[kind]));
    }
    if (region->summary.open && capture->state == RUN_COMPLETE)
        check_stop(check, capture, TEST_WHOLE, region,
                   fmt("the process ended with %s still open",
                       fmt_plural(region->summary.open, "iteration")));
    if (region->unmeasured_budget && !is_baseline && !is_given)
        check_stop(check, capture, TEST_AS_ASKED, region,
                   fmt("%s; a --budget for the region replaces it",
                       describe_unmeasured_budget(capture, region)));
}

void check_gaps(struct check *check, const struct capture *capture)
{
    bool is_baseline = capture != check->capture;
    bool unfinished = capture->state != RUN_COMPLETE && capture->state != RUN_DAMAGED;
    FOR_EACH (const struct warning, warning, capture->stored_warnings) {
        enum gap gap = gap_of_warning(warning->code);
        bool of_budget = gap == GAP_BUDGET || gap == GAP_ABSENT_REGION;
        if (gap == GAP_UNFINISHED)
            unfinished = true;
        else if (of_budget ? !is_baseline && !warning->region : gap != GAP_NONE)
            check_stop(check, capture,
                       of_budget || gap == GAP_NOT_AS_ASKED ? TEST_AS_ASKED : TEST_WHOLE, NULL,
                       warning->text);
    }
    if (unfinished && !check->rules->allow_incomplete)
        check_stop(check, capture, TEST_COMPLETE, NULL, "");
    /* What belongs to no known region may have hit any. */
    for (unsigned kind = 0; kind < INCIDENT_SLOTS; kind++) {
        uint64_t count = capture->incidents[kind].count;
        FOR_EACH (const struct region, region, capture->regions)
            count -= MIN(count, region->incidents[kind]);
        if (count && gap_of_incident(kind) != GAP_NONE)
            check_stop(check, capture, TEST_WHOLE, NULL, fmt_incident(kind, count));
    }
    FOR_EACH (const struct region, region, capture->regions)
        check_region_gaps(check, capture, region);
}

static void require(struct check *check, GHashTable *missing, const char *name)
{
    if (!region_has_run(capture_region(check->capture, name)) &&
        g_hash_table_add(missing, (void *)name))
        check_add(check, (struct finding){
                             .test = TEST_PRESENT, .outcome = OUTCOME_FAILED, .region = name});
}

/* A case that did not run is one failure, however many regions it has. */
static void require_cases(struct check *check, GHashTable *missing)
{
    const struct rules *rules = check->rules;
    g_autoptr(GPtrArray) cases = capture_cases(check->capture);
    g_autoptr(GHashTable) ran = g_hash_table_new(NULL, NULL);
    FOR_EACH (const char, name, cases)
        g_hash_table_add(ran, (void *)name);
    FOR_EACH (const struct region, region, rules->baseline->regions) {
        if (!region_has_run(region) || !is_chosen(rules, region->name) ||
            region_has_run(capture_region_in(check->capture, region->name, region->test_case)))
            continue;
        struct finding finding = {
            .test = TEST_PRESENT, .outcome = OUTCOME_FAILED, .test_case = region->test_case};
        if (!g_hash_table_contains(ran, region->test_case) &&
            MAX(rules->baseline->case_count, cases->len) > 1 && *region->test_case) {
            if (g_hash_table_add(missing, (void *)region_key(NULL, region->test_case)))
                check_add(check, finding);
        } else if (!g_hash_table_contains(missing, region->name)) {
            finding.region = region->name;
            check_add(check, finding);
        }
    }
    FOR_EACH (const struct finding, finding, check->findings)
        if (finding->test == TEST_PRESENT && finding->region)
            g_hash_table_add(missing, (void *)finding->region);
}

void check_presence(struct check *check)
{
    const struct rules *rules = check->rules;
    g_autoptr(GHashTable) missing = g_hash_table_new(NULL, NULL);
    FOR_EACH (const char, name, rules->regions)
        require(check, missing, name);
    for (guint i = 0; i < rules->budgets->len; i++)
        require(check, missing, g_array_index(rules->budgets, struct budget, i).region);
    if (rules->baseline)
        require_cases(check, missing);
    FOR_EACH (const struct warning, warning, check->capture->stored_warnings)
        if (warning->region && is_chosen(rules, warning->region))
            require(check, missing, warning->region);
    FOR_EACH (const struct region, region, check->capture->regions)
        for (uint32_t i = 0; i < check->capture->metric_count; i++)
            if (region_has_budget(region, i) && is_chosen(rules, region->name))
                require(check, missing, region->name);
}
