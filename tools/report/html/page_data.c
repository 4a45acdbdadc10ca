/* SPDX-License-Identifier: MIT */
#include "page_data.h"

#include "tools/report/analysis/annotation.h"
#include "tools/report/analysis/notable.h"
#include "tools/report/analysis/ranking.h"
#include "tools/report/export/labels.h"
#include "tools/report/view/budget_text.h"
#include "tools/report/view/hazard_text.h"
#include "tools/report/view/wait_text.h"

static void put_late_starts(json_object *object, const struct capture *capture,
                            const struct region *region)
{
    enum { LISTED = 8 };
    json_object *array = put_array(object, "lateStarts");
    for (guint i = 0; notable_late_start(region) && i < MIN(region->intervals->len, LISTED); i++) {
        const struct peak *interval = region->intervals->pdata[i];
        json_object *entry = append_object(array);
        put_count(entry, "ns", interval->values[0]);
        put_count(entry, "iteration", interval->iteration);
        put_name(entry, "thread", fmt_peak_thread_label(interval));
        put_wait_rows(entry, capture, interval);
    }
    put_count(object, "typicalInterval", region->typical_interval);
    array = put_array(object, "unfinishedWaits");
    for (guint i = 0; i < waits_count(region->unfinished_waits); i++)
        json_object_array_add(array, json_of_text(fmt_wait(waits_at(region->unfinished_waits, i))));
}

static void put_whole_tree(struct page_data *page, json_object *object, const struct region *region)
{
    json_object *tree = page_region_tree(page, region);
    put(object, "tree", tree);
    g_autoptr(Profile) mean = tree && page->sources ? profile_of_mean(region) : NULL;
    if (mean)
        put(tree, "lines", page_annotation(page, annotate_profile(mean, NULL)));
}

static void put_budgets(json_object *object, const struct capture *capture,
                        const struct region *region)
{
    json_object *budgets = put_array(object, "budgets");
    for (uint32_t i = 0; i < capture->metric_count; i++) {
        if (budget_share(region, i) < 0)
            continue;
        json_object *budget = append_object(budgets);
        put_name(budget, "metric", capture->metrics[i]);
        put_count(budget, "limit", tightest_use(region, i).budget);
        put_count(budget, "worst", tightest_use(region, i).value);
        if (budgets_vary(region, i))
            put_text(budget, "varying", fmt_budget_of(capture, region, i));
        put_count(budget, "over", region->summary.metrics[i].over_budget);
        put_flag(budget, "tightest", budget_share(region, i) >= tightest_budget_share(region));
    }
}

static void put_comparison(struct page_data *page, json_object *object,
                           const struct comparison *runs, const struct region_comparison *region)
{
    put_name(object, "deterministicMetric", runs->deterministic->metrics[0]);
    put_name(object, "realMetric", runs->real->metrics[0]);
    put_real(object, "correlation", region->correlation);
    put_flag(object, "fromLogs", region->from_logs);
    size_t length = region->pairs->len;
    double *row = put_columns(page, object, KEYS("deterministic", "real", "iteration"), length);
    for (size_t i = 0; i < length; i++, row++) {
        const struct pair *pair = &g_array_index(region->pairs, struct pair, i);
        row[0] = (double)pair->deterministic;
        row[length] = (double)pair->real;
        row[2 * length] = (double)pair->iteration;
    }
}

static void append_hazards(json_object *rows, const GPtrArray *hazards, bool is_warmup)
{
    g_autoptr(GPtrArray) groups = hazard_groups(hazards);
    FOR_EACH (const struct hazard_group, group, groups) {
        json_object *row = append_object(rows);
        put_text(row, "line", fmt_hazard_line(group));
        put_text(row, "kind", hazard_kind_names[group->commonest->kind]);
        put_name(row, "name", group->commonest->name);
        put_count(row, "count", group->count);
        put_count(row, "iterations", group->iterations);
        put_count(row, "first", group->first_iteration);
        put_count(row, "stacks", group->stacks);
        put_flag(row, "warmup", is_warmup);
        put_stack(row, group->commonest->stack);
    }
}

static void put_hazards(json_object *object, const struct capture *capture,
                        const struct region *region)
{
    put_text(object, "hazardSummary", fmt_hazard_summary(capture, region, SIZE_MAX));
    json_object *rows = put_array(object, "hazards");
    append_hazards(rows, region->hazards, false);
    append_hazards(rows, region->warmup_hazards, true);
}

/* NULL if there is one capture, or the other lacks the region. */
static const struct region_comparison *pair_of(const struct comparison *comparison,
                                               const struct region *real)
{
    for (guint i = 0; comparison && i < comparison->regions->len; i++)
        if (((const struct region_comparison *)comparison->regions->pdata[i])->real == real)
            return comparison->regions->pdata[i];
    return NULL;
}

static void put_percentile(json_object *object, const char *key, const struct summary *summary,
                           unsigned per_mille)
{
    json_object *percentile = put_object(object, key);
    put_count(percentile, "value", summary_percentile(summary, per_mille));
    put_flag(percentile, "isExact", percentile_is_exact(summary, per_mille));
}

static void put_region(struct page_data *page, json_object *object, const struct part *part,
                       const struct comparison *comparison)
{
    const struct region *region = part->region;
    const struct summary *summary = &region->summary;
    const struct pp_figures *costs = &summary->metrics[0].figures;
    put_name(object, "name", region->name);
    put_count(object, "count", costs->count);
    put_count(object, "min", pp_figures_min(costs));
    put_count(object, "max", costs->max);
    put_percentile(object, "median", summary, 500);
    put_percentile(object, "p99", summary, 990);
    put_percentile(object, "p999", summary, 999);
    put_count(object, "warmup", summary->warmup.count);
    put_count(object, "cancelled", summary->cancelled);
    put_budgets(object, page->capture, region);
    put(object, "histogram", page_histogram(page, summary));
    const struct region_comparison *pair = pair_of(comparison, region);
    page_put_peaks(page, object, part, comparison, pair);
    put_late_starts(object, page->capture, region);
    /* The counted run has the exact tree, and saw the hazards. */
    struct page_data counted = *page;
    const struct region *seen = pair ? pair->deterministic : region;
    counted.capture = comparison && pair ? comparison->deterministic : page->capture;
    put_hazards(object, counted.capture, seen);
    put_whole_tree(seen->sites ? &counted : page, object, seen->sites ? seen : region);
    put(object, "log", page_log(page, region));
    if (pair)
        put_comparison(page, put_object(object, "comparison"), comparison, pair);
}

static void put_candidates(json_object *report, const struct capture *capture)
{
    json_object *array = put_array(report, "candidates");
    FOR_EACH (const struct candidate, candidate, capture->candidates) {
        if (candidate->within)
            break;
        const struct pp_figures *calls = &candidate->per_call;
        g_autofree char *quoted = g_shell_quote(safe_text(candidate->function));
        json_object *object = append_object(array);
        put_name(object, "name", candidate->function);
        put_name(object, "quoted", quoted);
        put_name(object, "phase", candidate_phase(candidate));
        put_count(object, "worst", calls->max);
        put_real(object, "others", mean_of_others(calls, calls->max));
        put_count(object, "calls", calls->count);
    }
}

json_object *page_report(const struct selection *selection, GArray *numbers)
{
    const struct capture *capture = selection->capture;
    const struct comparison *comparison = selection->comparison;
    json_object *report = json_object_new_object();
    g_autoptr(GHashTable) indices = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) source_indices = g_hash_table_new(NULL, NULL);
    struct page_data page = {capture,
                             numbers,
                             put_array(report, "functions"),
                             indices,
                             put_array(report, "warnings"),
                             NULL,
                             source_indices};
    if (selection->with_source)
        page.sources = put_array(report, "sources");
    put_name(report, "program", capture->program);
    put_name(report, "metric", capture->metrics[0]);
    put_text(report, "source",
             comparison
                 ? fmt("%s against %s", fmt_metric(capture), fmt_metric(comparison->deterministic))
                 : fmt_metric(capture));
    put_text(report, "treeAdvice",
             fmt_tree_advice(comparison ? comparison->deterministic : capture));
    put_text(report, "waitsAdvice", advice_on_waits(capture));
    FOR_EACH (const char, warning, comparison ? comparison->warnings : capture->warnings)
        json_object_array_add(page.warnings, json_of_text(fmt_text(warning)));
    json_object *regions = put_array(report, "regions");
    FOR_EACH (const struct part, part, selection->parts)
        put_region(&page, append_object(regions), part, comparison);
    put_candidates(report, capture);
    return report;
}
