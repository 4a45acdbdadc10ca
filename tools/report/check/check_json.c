/* SPDX-License-Identifier: MIT */
#include "check_views.h"
#include "tools/report/view/hazard_text.h"
#include "tools/report/view/wait_json.h"

static void put_figure(json_object *object, const char *key, long double value, bool whole)
{
    if (whole)
        put_count(object, key, value >= 0x1p64L ? UINT64_MAX : (uint64_t)value);
    else
        put_real(object, key, (double)value);
}

static void put_figures(json_object *object, const struct finding *finding)
{
    bool whole = finding->statistic != STATISTIC_MEAN;
    put_text(object, "on", statistic_names[finding->statistic]);
    put_text(object, "metric", finding->metric);
    put_figure(object, "value", finding->value, whole);
    if (finding->test == TEST_GROWTH) {
        put_figure(object, "baseline", finding->reference, whole);
        put_real(object, "growth_percent", 100 * finding_growth(finding));
    } else if (finding->reference < PP_NO_BUDGET) {
        put_figure(object, "budget", finding->reference, true);
    }
    if (finding->variant) {
        put_count(object, "variant", finding->variant);
        put_count(object, "variants", finding->variants);
    }
    if (finding->test == TEST_PROGRAM_BUDGET)
        put_count(object, "over_budget", finding->over_budget);
}

static void put_peak(json_object *object, const struct capture *capture, const struct peak *peak)
{
    put_count(object, "iteration", peak->iteration);
    put_text(object, "thread", peak->thread_name);
    put_rank(object, peak->origin.rank);
    put(object, "tags", json_of_tags(peak->tags));
    put_text(object, "cause", cause_name(peak->cause));
    put_waits(object, capture, peak);
}

static void put_finding(json_object *object, const struct check *check,
                        const struct finding *finding)
{
    static const char *const tests[] = {[TEST_COMPLETE] = "complete",
                                        [TEST_AS_ASKED] = "as_asked",
                                        [TEST_WHOLE] = "whole",
                                        [TEST_PRESENT] = "present",
                                        [TEST_BUDGET] = "budget",
                                        [TEST_PROGRAM_BUDGET] = "budget",
                                        [TEST_GROWTH] = "growth",
                                        [TEST_HAZARDS] = "hazards",
                                        [TEST_NEW_HAZARDS] = "new_hazards",
                                        [TEST_NEW_WAITS] = "new_waits"};
    static const char *const outcomes[] = {"failed", "passed", "skipped"};
    if (finding->region)
        put(object, "region", json_of_text(finding->region));
    put_text(object, "case", finding->test_case);
    put_text(object, "check", tests[finding->test]);
    if (finding->in_baseline)
        put_flag(object, "in_baseline", true);
    put_text(object, "result", outcomes[finding->outcome]);
    put_text(object, "message", fmt_finding(check, finding));
    if (finding->metric)
        put_figures(object, finding);
    json_object *hazards = finding->hazards ? put_array(object, "hazards") : NULL;
    for (guint i = 0; hazards && i < finding->hazards->len; i++)
        json_object_array_add(hazards, json_of_hazard(finding->hazards->pdata[i]));
    if (finding->peak)
        put_peak(put_object(object, "peak"), check->capture, finding->peak);
    put(object, "explanation", json_of_explanation(finding->explanations[REAL_FUNCTIONS]));
}

void check_json(FILE *out, const struct check *check)
{
    const struct rules *rules = check->rules;
    json_object *root = json_object_new_object();
    put_count(root, "schema", JSON_SCHEMA);
    put_flag(root, "passed", !check->outcomes[OUTCOME_FAILED]);
    put_text(root, "backend", check->capture->backend);
    put_text(root, "metric", check->capture->metrics[0]);
    put_text(root, "model", check->capture->model);
    if (rules->baseline)
        put_real(root, "max_growth_percent", (double)rules->max_growth / 10000);
    if (check->gains->len)
        put_flag(root, "renew_baseline", true);
    put(root, "warnings", json_of_texts(check->warnings));
    json_object *findings = put_array(root, "checks");
    FOR_EACH (const struct finding, finding, check->findings)
        put_finding(append_object(findings), check, finding);
    json_object *notices = check->notices->len ? put_array(root, "new_hazards") : NULL;
    FOR_EACH (const struct finding, notice, check->notices) {
        FOR_EACH (const struct hazard, hazard, notice->hazards) {
            json_object *object = json_of_hazard(hazard);
            put(object, "region", json_of_text(notice->region));
            put_text(object, "case", notice->test_case);
            json_object_array_add(notices, object);
        }
    }
    print_json(out, root);
}
