/* SPDX-License-Identifier: MIT */
/* Applies the rules. Whatever could not be checked is a failure, never a pass. */
#include "check.h"

#include <math.h>
#include <string.h>

#include "gaps.h"
#include "new_hazards.h"
#include "tools/report/util/fmt.h"
#include "tools/report/util/intern.h"

enum { COMPARED_PEAKS = 16 };

const char *const statistic_names[] = {"max", "p99", "mean", "interval", NULL};

static uint64_t count_of(const struct region *region)
{
    return region ? region->summary.metrics[0].figures.count : 0;
}

/* An iteration whose counter failed is only in its other metrics. */
static bool has_run(const struct region *region)
{
    for (size_t i = 0; region && i < PP_MAX_METRICS; i++)
        if (region->summary.metrics[i].figures.count)
            return true;
    return false;
}

static void warn(struct check *check, const char *text)
{
    text = intern(text);
    if (!g_ptr_array_find(check->warnings, text, NULL))
        g_ptr_array_add(check->warnings, (void *)text);
}

static struct finding *add(struct check *check, struct finding finding)
{
    struct finding *copy = g_memdup2(&finding, sizeof(finding));
    g_ptr_array_add(check->findings, copy);
    check->outcomes[finding.outcome]++;
    return copy;
}

static void stop(struct check *check, const struct capture *capture, enum test test,
                 const struct region *region, const char *reason)
{
    add(check, (struct finding){.test = test,
                                .outcome = OUTCOME_FAILED,
                                .region = region ? region->name : NULL,
                                .in_baseline = capture != check->capture,
                                .reason = intern(reason)});
}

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

/* `region` may be NULL. */
static void require_metric(struct check *check, const struct capture *capture,
                           const struct region *region, uint32_t metric)
{
    if (!region)
        return;
    uint64_t all = iterations_with_faults(capture, region);
    uint64_t seen = region->summary.metrics[metric].figures.count;
    if (seen < all)
        stop(check, capture, TEST_WHOLE, region,
             fmt("a counter fault left %s without %s", fmt_plural(all - seen, "iteration"),
                 capture->metrics[metric]));
}

static long double value_of(const struct region *region, uint32_t metric, enum statistic statistic)
{
    const struct pp_figures *figures = &region->summary.metrics[metric].figures;
    if (statistic == STATISTIC_MEAN)
        return (long double)figures->sum / (long double)MAX(figures->count, 1);
    return statistic == STATISTIC_P99 ? summary_percentile(&region->summary, 990) : figures->max;
}

/* NULL if the worst in this metric was not kept whole. */
static const struct peak *worst_peak(const struct region *region, uint32_t metric)
{
    const GPtrArray *lists[] = {region->peaks, region->kept};
    for (size_t i = 0; i < PP_COUNT(lists); i++)
        FOR_EACH (const struct peak, peak, lists[i])
            if (!peak->warmup &&
                peak->values[metric] == region->summary.metrics[metric].figures.max)
                return peak;
    return NULL;
}

/* The same iteration of the baseline, unless another kind has become the worst and is much more
 * like another one that the baseline has whole. NULL for its mean. */
static const struct peak *matching_peak(const struct peak *worst, struct profile *profile,
                                        const struct region *baseline, struct profile *mean)
{
    const struct peak *nearest = NULL;
    double least = profile_distance(profile, mean);
    g_autoptr(GPtrArray) whole = region_whole_iterations(baseline);
    for (guint i = whole->len; i--;) {
        const struct peak *peak = whole->pdata[i];
        bool same = peak->iteration == worst->iteration &&
                    peak->thread_name == worst->thread_name &&
                    peak->origin.rank == worst->origin.rank;
        g_autoptr(Profile) other = same || i < COMPARED_PEAKS ? profile_of_peak(peak) : NULL;
        if (!other || peak->warmup)
            continue;
        if (same && peak->values[0] == baseline->summary.metrics[0].figures.max)
            return peak;
        double distance = profile_distance(profile, other) / (same ? 2 : 1);
        if (distance <= least) {
            least = distance;
            nearest = peak;
        }
    }
    return nearest;
}

/* Code known only by its offset looks new once it has moved, or has got its name back. */
static bool blames_renamed_code(const struct explanation *explanation)
{
    if (!explanation || explanation->change != CHANGE_NEW)
        return false;
    guint depth = 0;
    g_ptr_array_find(explanation->path, explanation->changed, &depth);
    const struct contrast *parent = depth ? explanation->path->pdata[depth - 1] : explanation->root;
    double vanished = 0;
    FOR_EACH (const struct contrast, child, parent->children)
        if (child->subject.total <= 0 && strstr(child->function, "+0x"))
            vanished += child->reference.total;
    return vanished > MIN(explanation->changed->subject.total, parent->reference.total) / 2;
}

static void forget_explanations(struct finding *finding)
{
    g_clear_pointer(&finding->explanations[REAL_FUNCTIONS], explanation_free);
    g_clear_pointer(&finding->explanations[WITH_INLINED], explanation_free);
}

static void explain_rise(struct check *check, struct finding *finding, const struct region *region,
                         const struct region *baseline)
{
    if (finding->statistic == STATISTIC_MAX)
        finding->peak = worst_peak(region, 0);
    g_autoptr(Profile) now =
        finding->peak ? profile_of_peak(finding->peak) : profile_of_mean(region);
    g_autoptr(Profile) mean = profile_of_mean(baseline);
    if (finding->peak && now && mean)
        finding->against = matching_peak(finding->peak, now, baseline, mean);
    g_autoptr(Profile) matching = finding->against ? profile_of_peak(finding->against) : NULL;
    for (enum detail detail = REAL_FUNCTIONS; detail <= WITH_INLINED; detail++)
        finding->explanations[detail] = explain_growth(now, matching ? matching : mean, detail);
    if (!blames_renamed_code(finding->explanations[REAL_FUNCTIONS]))
        return;
    forget_explanations(finding);
    warn(check,
         fmt("the path that grew in region \"%s\" is unknown, since the baseline has offsets "
             "in place of names. Keep the symbols, and make a baseline with peakprof-run or "
             "`peakprof-report merge`, which store the names",
             fmt_within(region->name, 80)));
}

static void check_growth(struct check *check, const struct region *region,
                         const struct region *baseline, enum statistic statistic)
{
    long double value = value_of(region, 0, statistic);
    long double before = value_of(baseline, 0, statistic);
    bool failed = (value - before) * 1000000 > before * check->rules->max_growth;
    struct finding *finding =
        add(check, (struct finding){.test = TEST_GROWTH,
                                    .outcome = failed ? OUTCOME_FAILED : OUTCOME_PASSED,
                                    .region = region->name,
                                    .statistic = statistic,
                                    .metric = check->capture->metrics[0],
                                    .value = value,
                                    .reference = before});
    if (failed)
        explain_rise(check, finding, region, baseline);
}

/* `limit` is a budget, or else `baseline` is given. */
static void check_interval(struct check *check, const struct region *region,
                           const struct region *baseline, uint64_t limit)
{
    uint64_t longest = region->summary.longest_interval;
    uint64_t reference = baseline ? baseline->summary.longest_interval : limit;
    if (!longest || (baseline && !reference)) {
        stop(check, longest ? check->rules->baseline : check->capture, TEST_WHOLE, region,
             "it has no interval, as no thread began it twice natively");
        return;
    }
    bool failed = ((long double)longest - reference) * 1000000 >
                  (long double)reference * (baseline ? check->rules->max_growth : 0);
    const struct peak *late = region->intervals->len ? region->intervals->pdata[0] : NULL;
    add(check,
        (struct finding){.test = baseline ? TEST_GROWTH : TEST_BUDGET,
                         .outcome = failed ? OUTCOME_FAILED : OUTCOME_PASSED,
                         .region = region->name,
                         .statistic = STATISTIC_INTERVAL,
                         .metric = intern("ns"),
                         .value = longest,
                         .reference = reference,
                         .late_iteration = region->summary.longest_interval_iteration,
                         .peak = failed && late && late->values[0] == longest ? late : NULL});
}

static void check_against_baseline(struct check *check, const struct region *region)
{
    const struct region *baseline = capture_region(check->rules->baseline, region->name);
    const char *name = fmt_within(region->name, 80);
    require_metric(check, check->rules->baseline, baseline, 0);
    if (!count_of(baseline)) {
        add(check, (struct finding){
                       .test = TEST_GROWTH, .outcome = OUTCOME_SKIPPED, .region = region->name});
        return;
    }
    if (!count_of(region))
        return;
    if (count_of(region) != count_of(baseline))
        warn(check, fmt("region \"%s\" ran %s, but %s in the baseline", name,
                        fmt_plural(count_of(region), "iteration"), fmt_count(count_of(baseline))));
    if (region->summary.warmup.count != baseline->summary.warmup.count)
        warn(check, fmt("region \"%s\" has %s set apart as warm-up, but %s in the baseline", name,
                        fmt_plural(region->summary.warmup.count, "iteration"),
                        fmt_count(baseline->summary.warmup.count)));
    for (enum statistic each = 0; each < STATISTIC_INTERVAL; each++)
        if (check->rules->on[each])
            check_growth(check, region, baseline, each);
    if (check->rules->on[STATISTIC_INTERVAL])
        check_interval(check, region, baseline, 0);
}

static void check_budget(struct check *check, const struct region *region,
                         const struct budget *budget, enum test test, enum statistic statistic)
{
    long double value = value_of(region, budget->metric, statistic);
    uint64_t over = region->summary.metrics[budget->metric].over_budget;
    bool failed = test == TEST_PROGRAM_BUDGET ? over > 0 : value > budget->limit;
    struct finding *finding =
        add(check, (struct finding){.test = test,
                                    .outcome = failed ? OUTCOME_FAILED : OUTCOME_PASSED,
                                    .region = region->name,
                                    .statistic = statistic,
                                    .metric = check->capture->metrics[budget->metric],
                                    .value = value,
                                    .reference = budget->limit,
                                    .over_budget = test == TEST_PROGRAM_BUDGET ? over : 0});
    if (failed && statistic == STATISTIC_MAX && value > budget->limit)
        finding->peak = worst_peak(region, budget->metric);
    if (finding->peak)
        for (enum detail detail = REAL_FUNCTIONS; detail <= WITH_INLINED; detail++)
            finding->explanations[detail] = explain_peak(region, finding->peak, detail);
}

static bool has_own_budget(const struct region *region, uint32_t metric)
{
    return region->budgets[metric] != PP_NO_BUDGET || region->summary.metrics[metric].over_budget;
}

static bool is_chosen(const struct rules *rules, const char *name)
{
    return !rules->regions->len || g_ptr_array_find(rules->regions, name, NULL);
}

static bool is_given_budget(const struct rules *rules, const char *name)
{
    for (guint i = 0; i < rules->budgets->len; i++)
        if (g_array_index(rules->budgets, struct budget, i).region == name)
            return true;
    return false;
}

static void add_hazards(struct check *check, const struct region *region, enum test test,
                        GPtrArray *hazards, bool is_ambiguous)
{
    add(check, (struct finding){.test = test,
                                .outcome = hazards->len ? OUTCOME_FAILED : OUTCOME_PASSED,
                                .region = region->name,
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
    const struct region *baseline = capture_region(rules->baseline, region->name);
    if (!has_run(baseline) && !rules->forbids_new)
        return;
    g_autoptr(GPtrArray) before = baseline ? hazard_sites(baseline->hazards) : g_ptr_array_new();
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
            warn(check, fmt("the baseline could not see hazards of the kind \"%s\", so new ones "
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
                check_budget(check, region, budget, TEST_BUDGET, each);
        }
        if (rules->on[STATISTIC_INTERVAL])
            check_interval(check, region, NULL, budget->limit);
    }
    for (uint32_t i = 0; i < check->capture->metric_count; i++) {
        bool own = chosen && !given[i] && has_own_budget(region, i);
        if (own)
            check_budget(check, region, &(struct budget){region->name, i, region->budgets[i]},
                         TEST_PROGRAM_BUDGET, STATISTIC_MAX);
        if (own || given[i] || (i == 0 && chosen && rules->baseline))
            require_metric(check, check->capture, region, i);
    }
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
            (gap != GAP_METRIC_LOSS || !has_run(region)))
            stop(check, capture, TEST_WHOLE, region, fmt_incident(kind, region->incidents[kind]));
    }
    if (region->summary.open && capture->state == RUN_COMPLETE)
        stop(check, capture, TEST_WHOLE, region,
             fmt("the process ended with %s still open",
                 fmt_plural(region->summary.open, "iteration")));
    if (region->unmeasured_budget && !is_baseline && !is_given)
        stop(check, capture, TEST_AS_ASKED, region,
             fmt("%s; a --budget for the region replaces it",
                 describe_unmeasured_budget(capture, region)));
}

static void check_gaps(struct check *check, const struct capture *capture)
{
    bool is_baseline = capture != check->capture;
    bool unfinished = capture->state != RUN_COMPLETE && capture->state != RUN_DAMAGED;
    FOR_EACH (const struct warning, warning, capture->stored_warnings) {
        enum gap gap = gap_of_warning(warning->code);
        bool of_budget = gap == GAP_BUDGET || gap == GAP_ABSENT_REGION;
        if (gap == GAP_UNFINISHED)
            unfinished = true;
        else if (of_budget ? !is_baseline && !warning->region : gap != GAP_NONE)
            stop(check, capture, of_budget || gap == GAP_NOT_AS_ASKED ? TEST_AS_ASKED : TEST_WHOLE,
                 NULL, warning->text);
    }
    if (unfinished && !check->rules->allow_incomplete)
        stop(check, capture, TEST_COMPLETE, NULL, "");
    /* What belongs to no known region may have hit any. */
    for (unsigned kind = 0; kind < INCIDENT_SLOTS; kind++) {
        uint64_t count = capture->incidents[kind].count;
        FOR_EACH (const struct region, region, capture->regions)
            count -= MIN(count, region->incidents[kind]);
        if (count && gap_of_incident(kind) != GAP_NONE)
            stop(check, capture, TEST_WHOLE, NULL, fmt_incident(kind, count));
    }
    FOR_EACH (const struct region, region, capture->regions)
        check_region_gaps(check, capture, region);
}

static void require(struct check *check, GHashTable *missing, const char *name)
{
    if (!has_run(capture_region(check->capture, name)) && g_hash_table_add(missing, (void *)name))
        add(check,
            (struct finding){.test = TEST_PRESENT, .outcome = OUTCOME_FAILED, .region = name});
}

static void check_presence(struct check *check)
{
    const struct rules *rules = check->rules;
    g_autoptr(GHashTable) missing = g_hash_table_new(NULL, NULL);
    FOR_EACH (const char, name, rules->regions)
        require(check, missing, name);
    for (guint i = 0; i < rules->budgets->len; i++)
        require(check, missing, g_array_index(rules->budgets, struct budget, i).region);
    if (rules->baseline && !rules->regions->len) {
        FOR_EACH (const struct region, region, rules->baseline->regions)
            if (has_run(region))
                require(check, missing, region->name);
    }
    FOR_EACH (const struct warning, warning, check->capture->stored_warnings)
        if (warning->region && is_chosen(rules, warning->region))
            require(check, missing, warning->region);
    FOR_EACH (const struct region, region, check->capture->regions)
        for (uint32_t i = 0; i < check->capture->metric_count; i++)
            if (has_own_budget(region, i) && is_chosen(rules, region->name))
                require(check, missing, region->name);
}

static void warn_if_unlike(struct check *check, const char *what, const char *now,
                           const char *before)
{
    if (now != before)
        warn(check, fmt("the %s differs from the baseline's, which alone can change costs: \"%s\" "
                        "now, \"%s\" then",
                        what, fmt_text(now), fmt_text(before)));
}

static void warn_of_baseline(struct check *check)
{
    const struct capture *capture = check->capture;
    const struct capture *baseline = check->rules->baseline;
    warn_if_unlike(check, "processor or its feature set", capture->processor, baseline->processor);
    warn_if_unlike(check, "libc", capture->libc, baseline->libc);
    warn_if_unlike(check, "Valgrind", capture->valgrind, baseline->valgrind);
    warn_if_unlike(check, "counting tool", capture->counter, baseline->counter);
    if (capture_sees(baseline, PP_HAZARD_SYSCALL) && !capture_sees(capture, PP_HAZARD_SYSCALL))
        warn(check, "this capture could not see system calls, so new ones are not found");
    if (!capture_is_deterministic(capture))
        warn(check, "native costs vary from run to run; for a gate that never flakes, measure with "
                    "PEAKPROF_BACKEND=valgrind");
    FOR_EACH (const char, warning, baseline->warnings)
        if (!g_ptr_array_find(capture->warnings, warning, NULL))
            warn(check, fmt("in the baseline: %s", fmt_text(warning)));
}

double finding_growth(const struct finding *finding)
{
    if (finding->reference <= 0)
        return finding->value > 0 ? INFINITY : 0;
    return (double)((finding->value - finding->reference) / finding->reference);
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

struct check *check_new(const struct capture *capture, const struct rules *rules)
{
    struct check *check = g_new0(struct check, 1);
    check->capture = capture;
    check->rules = rules;
    check->findings = g_ptr_array_new_with_free_func((GDestroyNotify)finding_free);
    check->notices = g_ptr_array_new_with_free_func((GDestroyNotify)finding_free);
    check->warnings = g_ptr_array_new();
    check_gaps(check, capture);
    if (rules->baseline) {
        warn_of_baseline(check);
        check_gaps(check, rules->baseline);
    }
    check_presence(check);
    FOR_EACH (const struct region, region, capture->regions)
        if (has_run(region))
            check_region(check, region);
    g_ptr_array_sort(check->findings, order_findings);
    g_ptr_array_extend(check->warnings, capture->warnings, NULL, NULL);
    return check;
}

void check_free(struct check *check)
{
    g_ptr_array_unref(check->findings);
    g_ptr_array_unref(check->notices);
    g_ptr_array_unref(check->warnings);
    g_free(check);
}
