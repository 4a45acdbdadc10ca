/* SPDX-License-Identifier: MIT */
/* Findings in words, which every view uses. */
#include <math.h>
#include <string.h>

#include "check_views.h"
#include "tools/report/gate/baseline.h"
#include "tools/report/model/cases.h"
#include "tools/report/view/budget_text.h"
#include "tools/report/view/hazard_text.h"
#include "tools/report/view/wording.h"

enum { LISTED_REGIONS = 8, LISTED_PASSES = 24 };

static const char *const statistic_words[] = {"worst case", "p99", "mean", "interval"};

/* With as many decimals as it takes to tell it from `other`, and from nothing. */
static const char *fmt_percent(double part, double other)
{
    enum { MAX_DECIMALS = 7 };
    if (isinf(part))
        return "∞%";
    int decimals = part < 1 ? 1 : 0;
    for (; decimals < MAX_DECIMALS && part != other; decimals++) {
        double scale = 100 * pow(10, decimals);
        if (round(part * scale) != 0 && round(part * scale) != round(other * scale))
            break;
    }
    return part < 1e-9 ? "<0.0000001%" : fmt("%.*f%%", decimals, 100 * part);
}

const char *fmt_allowance(const struct rules *rules)
{
    return fmt("%.10g%%", (double)rules->max_growth / 10000);
}

static uint64_t to_count(long double value)
{
    return value >= 0x1p64L ? UINT64_MAX : (uint64_t)roundl(value);
}

static const char *fmt_unit(const struct finding *finding)
{
    return g_str_equal(finding->metric, "ns") ? "" : fmt_text(finding->metric);
}

/* In full where rounding would make the two sides look equal. */
static const char *fmt_side(const struct finding *finding, long double value, bool with_unit)
{
    const char *metric = finding->metric;
    uint64_t ours = to_count(finding->value);
    uint64_t theirs = to_count(finding->reference);
    if (finding->value == finding->reference ||
        !g_str_equal(fmt_value(ours, metric), fmt_value(theirs, metric)))
        return (with_unit ? fmt_amount : fmt_value)(to_count(value), metric);
    const char *number = ours == theirs ? fmt("%.4Lf", value) : fmt_count(to_count(value));
    return with_unit || !fmt_unit(finding)[0] ? fmt("%s %s", number, fmt_text(metric)) : number;
}

bool has_several_cases(const struct check *check)
{
    const struct capture *baseline = check->rules->baseline;
    return MAX(check->capture->case_count, baseline ? baseline->case_count : 0) > 1;
}

const char *fmt_case(const struct check *check, const struct finding *finding)
{
    return finding->test_case && has_several_cases(check) ? fmt_text(finding->test_case) : "";
}

bool has_row(const struct check *check, const struct finding *finding)
{
    return !has_several_cases(check) || check->outcomes[OUTCOME_PASSED] <= LISTED_PASSES ||
           finding->outcome != OUTCOME_PASSED ||
           (finding->test == TEST_GROWTH && finding->value != finding->reference);
}

const char *fmt_rowless(const struct check *check)
{
    guint count = 0;
    FOR_EACH (const struct finding, finding, check->findings)
        count += !has_row(check, finding);
    return count ? fmt("%s passed, with no change to show.", fmt_plural(count, "other check")) : "";
}

const char *fmt_result(const struct check *check)
{
    guint failed = check->outcomes[OUTCOME_FAILED];
    guint skipped = check->outcomes[OUTCOME_SKIPPED];
    const char *all = fmt_plural(failed + check->outcomes[OUTCOME_PASSED], "check");
    const char *text = failed ? fmt("FAILED: %u of %s", failed, all) : fmt("PASSED: %s", all);
    return skipped ? fmt("%s; %s not in the baseline", text, fmt_plural(skipped, "new region"))
                   : text;
}

const char *fmt_test(const struct finding *finding)
{
    const char *statistic = finding->variant ? fmt("variant %u", finding->variant)
                                             : statistic_words[finding->statistic];
    switch (finding->test) {
    case TEST_COMPLETE:
        return finding->in_baseline ? "baseline is complete" : "run is complete";
    case TEST_AS_ASKED:
        return finding->in_baseline ? "baseline as asked" : "measured as asked";
    case TEST_WHOLE:
        return finding->in_baseline ? "baseline is whole" : "measured in whole";
    case TEST_PRESENT:
        return finding->region ? "region ran" : "case ran";
    case TEST_GROWTH:
        return finding->metric ? fmt("%s growth", statistic) : "new region";
    case TEST_HAZARDS:
        return "forbidden hazards";
    case TEST_NEW_HAZARDS:
        return "new hazards";
    case TEST_NEW_WAITS:
        return "new waits";
    default:
        return fmt("%s budget", statistic);
    }
}

static const char *fmt_regions(const struct capture *capture, const char *test_case)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FOR_EACH (const struct region, region, capture->regions)
        if (iterations_of(region) && (!test_case || region->test_case == test_case) &&
            (!names->len || names->pdata[names->len - 1] != region->name))
            g_ptr_array_add(names, (void *)region->name);
    return fmt_names(names, LISTED_REGIONS, 40);
}

static const char *fmt_absent_case(const struct check *check, const char *absent)
{
    const char *text = "the baseline has this test, but it did not run, or measured nothing";
    size_t program = strcspn(absent, "#");
    FOR_EACH (const struct finding, finding, check->findings) {
        const char *other = finding->outcome == OUTCOME_SKIPPED ? finding->test_case : NULL;
        if (other && strcspn(other, "#") == program && strncmp(other, absent, program) == 0)
            return fmt("%s. \"%s\" is new, with other arguments: if it is the same test, renew the "
                       "baseline, or name it with PEAKPROF_CASE",
                       text, fmt_within(other, 80));
    }
    return fmt("%s; if it is gone for good, renew the baseline", text);
}

static const char *fmt_subject(const struct finding *finding)
{
    if (finding->variant)
        return fmt("the worst case of variant %u of %u", finding->variant, finding->variants);
    if (finding->statistic == STATISTIC_INTERVAL)
        return fmt("the longest interval (before iteration %" G_GUINT64_FORMAT ")",
                   finding->late_iteration);
    return finding->statistic == STATISTIC_P99 ? "p99 (known within 1%)"
                                               : statistic_words[finding->statistic];
}

static const char *fmt_growth(const struct check *check, const struct finding *finding)
{
    if (!finding->metric)
        return "not in the baseline, so its growth is not checked";
    double growth = finding_growth(finding);
    const char *value = fmt_side(finding, finding->value, true);
    if (finding->value == finding->reference)
        return fmt("%s is unchanged at %s", fmt_subject(finding), value);
    return fmt("%s %s %s, from %s to %s; the limit is %s", fmt_subject(finding),
               growth > 0 ? "grew" : "fell",
               fmt_percent(fabs(growth), (double)check->rules->max_growth / 1000000),
               fmt_side(finding, finding->reference, false), value, fmt_allowance(check->rules));
}

static const char *fmt_budget(const struct finding *finding)
{
    const char *value = fmt_side(finding, finding->value, true);
    const char *limit = fmt_side(finding, finding->reference, true);
    if (finding->budgets_vary && finding->over_budget)
        return fmt("%s over %s own budget; the worst took %s, %s over its %s",
                   fmt_plural(finding->over_budget, "iteration"),
                   finding->over_budget == 1 ? "its" : "their", value,
                   fmt_percent(finding_growth(finding), 0), limit);
    if (finding->budgets_vary)
        return fmt("each iteration kept its own budget; the tightest took %s of %s", value, limit);
    if (finding->over_budget)
        return fmt("%s over the budget that the run had%s; the worst case is %s",
                   fmt_plural(finding->over_budget, "iteration"),
                   finding->value > finding->reference ? fmt(" (%s)", limit) : " at the time",
                   value);
    if (finding->outcome == OUTCOME_PASSED)
        return finding->value > finding->reference
                   ? fmt("each iteration kept the budget of its time; the worst case is %s", value)
                   : fmt("%s is %s, within the budget of %s", fmt_subject(finding), value, limit);
    return fmt("%s is %s, %s over the budget of %s", fmt_subject(finding), value,
               fmt_percent(finding_growth(finding), 0), limit);
}

static const char *fmt_hazards(const struct finding *finding)
{
    if (!finding->hazards->len)
        return fmt("no %s", fmt_test(finding));
    const struct hazard *first = finding->hazards->pdata[0];
    const struct frame *line = hazard_line(first);
    const char *text =
        fmt("%s%s%s%s", fmt_text(first->name), line ? " in " : "", line ? fmt_frame(line) : "",
            finding->hazards->len > 1 ? fmt(", and %s more", fmt_count(finding->hazards->len - 1))
                                      : "");
    const char *lead = finding->test == TEST_HAZARDS ? "forbidden"
                       : finding->test == TEST_NEW_WAITS
                           ? "new since the baseline, and can wait, which no count shows"
                           : "new since the baseline";
    return fmt("%s: %s%s", lead, text,
               finding->is_ambiguous ? " (of alike ones in a function, only some are new)" : "");
}

const char *fmt_finding(const struct check *check, const struct finding *finding)
{
    switch (finding->test) {
    case TEST_COMPLETE:
        return fmt("the %s is incomplete, so the worst iteration may be missing; "
                   "--allow-incomplete checks what is there",
                   finding->in_baseline ? "baseline" : "capture");
    case TEST_AS_ASKED:
    case TEST_WHOLE:
        return fmt("%s%s", finding->in_baseline ? "in the baseline: " : "",
                   fmt_text(finding->reason));
    case TEST_PRESENT:
        return finding->region ? fmt("no iteration of it was measured; the regions that ran: %s",
                                     fmt_regions(check->capture, finding->test_case))
                               : fmt_absent_case(check, finding->test_case);
    case TEST_GROWTH:
        return fmt("%s%s", fmt_growth(check, finding),
                   !finding->variant
                       ? ""
                       : ". Variants are processes that differ in their input, folder or "
                         "environment, in order of cost. Give each a PEAKPROF_CASE to see where it "
                         "grew, or all the same one if they share a test's work");
    default:
        return finding->hazards ? fmt_hazards(finding) : fmt_budget(finding);
    }
}

struct finding_cells fmt_cells(const struct finding *finding)
{
    static const char *const outcomes[] = {"FAILED", "passed", "skipped"};
    struct finding_cells cells = {outcomes[finding->outcome], fmt_test(finding), "", "", "", ""};
    if (!finding->metric)
        return cells;
    cells.value = fmt_side(finding, finding->value, false);
    cells.metric = fmt_unit(finding);
    if (finding->test == TEST_PROGRAM_BUDGET && finding->reference >= PP_NO_BUDGET)
        return cells;
    double growth = finding_growth(finding);
    cells.reference = fmt_side(finding, finding->reference, false);
    cells.change =
        growth == 0 ? "0%" : fmt("%s%s", growth > 0 ? "+" : "-", fmt_percent(fabs(growth), 0));
    return cells;
}

const char *fmt_usual(const struct finding *finding)
{
    return finding->measured && finding->peak ? fmt_peak_reference(finding->measured, finding->peak)
                                              : "a typical iteration";
}

const char *fmt_reference(const struct finding *finding)
{
    if (finding->test != TEST_GROWTH)
        return fmt("the excess over %s", fmt_usual(finding));
    if (!finding->peak)
        return "the mean's growth";
    if (!finding->is_against_iteration)
        return "the excess over the baseline's mean";
    if (finding->against_cost == to_count(finding->reference))
        return "the growth";
    if (finding->against_iteration == NO_NUMBER)
        return "the excess over a like iteration of the baseline";
    return fmt("the excess over the baseline's iteration %" G_GUINT64_FORMAT,
               finding->against_iteration);
}

const char *fmt_place(const struct check *check, const struct finding *finding)
{
    const char *test_case = fmt_case(check, finding);
    if (!finding->region)
        return finding->test == TEST_PRESENT ? test_case : "";
    return fmt("%s%s%s", fmt_within(finding->region, 200), *test_case ? " in " : "", test_case);
}

const char *fmt_gains(const struct check *check)
{
    const struct finding *gain = check->gains->pdata[0];
    guint others = check->gains->len - 1;
    return fmt("Renew the baseline: the %s of %s fell %s%s, and could grow back unseen.",
               statistic_words[gain->statistic], fmt_place(check, gain),
               fmt_percent(-finding_growth(gain), 0),
               others ? fmt(" (as did %s, by less)", fmt_plural(others, "other")) : "");
}
