/* SPDX-License-Identifier: MIT */
#include "page_data.h"

#include "tools/report/analysis/ranking.h"
#include "tools/report/analysis/spikes.h"
#include "tools/report/analysis/verdict.h"
#include "tools/report/export/iterations.h"
#include "tools/report/export/labels.h"
#include "tools/report/model/order.h"
#include "tools/report/view/budget_text.h"
#include "tools/report/view/hazard_text.h"
#include "tools/report/view/headline.h"
#include "tools/report/view/source_text.h"
#include "tools/report/view/wait_text.h"

/* Unlike put_text(), keeps empty text, and shows unsafe bytes as the terminal does. */
static void put_name(json_object *object, const char *key, const char *raw)
{
    put(object, key, json_object_new_string(safe_text(raw)));
}

static void append_pair(json_object *array, const char *raw_key, json_object *value)
{
    json_object *pair = json_object_new_array();
    json_object_array_add(pair, json_object_new_string(safe_text(raw_key)));
    json_object_array_add(pair, value);
    json_object_array_add(array, pair);
}

static void put_headline(json_object *object, const struct explanation *explanation,
                         const char *metric, const char *reference, bool quotes)
{
    g_autoptr(GArray) rows =
        headline_rows(explanation, metric, "the excess", fmt("in %s", reference));
    json_object *array = put_array(object, "headline");
    for (guint i = 0; i < rows->len; i++) {
        const struct headline_row *row = &g_array_index(rows, struct headline_row, i);
        if (row->is_source && !quotes)
            continue;
        json_object *entry = append_object(array);
        put_text(entry, "text", fmt("%s%s", row->lead, row->text));
        put_flag(entry, "isSource", row->is_source);
    }
}

static void put_wait_rows(json_object *object, const struct capture *capture,
                          const struct peak *peak)
{
    g_autoptr(GPtrArray) rows = wait_rows(capture, peak, true);
    put_text(object, "cause", fmt_cause(capture, peak));
    put(object, "waits", json_of_texts(rows));
}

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

static void put_parts(json_object *object, const struct capture *capture,
                      const struct region *region, const struct peak *peak)
{
    const struct nested *slow = slow_part(capture, region, peak);
    if (slow)
        put_text(object, "slowIn", fmt_part(capture, region, peak, slow));
    json_object *parts = put_array(object, "parts");
    for (guint i = 0; peak->parts && i < peak->parts->len; i++) {
        const struct nested *part = &g_array_index(peak->parts, struct nested, i);
        if (part != slow)
            json_object_array_add(parts, json_of_text(fmt_part(capture, region, peak, part)));
    }
    if (peak->omitted_parts)
        json_object_array_add(
            parts, json_of_text(fmt("and %s", fmt_plural(peak->omitted_parts, "cheaper part"))));
}

static void put_peak(struct page_data *page, json_object *object, const struct region *region,
                     const struct peak *peak)
{
    const struct capture *capture = page->capture;
    put_count(object, "cost", peak->values[0]);
    put_count(object, "iteration", peak->iteration);
    put_name(object, "thread", fmt_peak_thread_label(peak));
    if (capture->processes > 1)
        put_text(
            object, "process",
            fmt("pid %" G_GUINT64_FORMAT " on %s", peak->origin.pid, fmt_text(peak->origin.host)));
    if (capture->case_count > 1 && *peak->test_case)
        put_name(object, "case", peak->test_case);
    if (peak->has_budget) {
        json_object *budget = put_object(object, "budget");
        put_name(budget, "metric", capture->metrics[peak->budget_metric]);
        put_count(budget, "value", peak->values[peak->budget_metric]);
        put_count(budget, "limit", peak->budget);
        put_text(budget, "text", fmt_against_budget(capture, peak));
    }
    json_object *tags = put_array(object, "tags");
    g_autoptr(GString) scratch = g_string_new(NULL);
    struct tag tag;
    for (struct tags rest = peak->tags; tags_next(&rest, &tag);)
        append_pair(tags, tag.key, json_object_new_string(safe_value(scratch, &tag)));
    json_object *metrics = put_array(object, "metrics");
    for (uint32_t i = 0; i < capture->metric_count; i++)
        if (peak->values[i] != PP_NO_VALUE)
            append_pair(metrics, capture->metrics[i], json_object_new_uint64(peak->values[i]));
    json_object *stack = put_array(object, "stack");
    for (size_t i = 0; i < peak->stack->count; i++)
        json_object_array_add(stack, json_of_text(fmt_frame(&peak->stack->frames[i])));
    put_text(object, "job", fmt_job(capture, peak));
    put_parts(object, capture, region, peak);
    put_wait_rows(object, capture, peak);
    if (peak->dump)
        put_name(object, "dump", peak->dump);
    struct explanation *explanation = explain_peak(region, peak, WITH_INLINED);
    /* Of what is kept only as a spike, the text report quotes no source. */
    put_headline(object, explanation, capture->metrics[0], fmt_peak_reference(region, peak),
                 page->sources || g_ptr_array_find(region->peaks, peak, NULL) ||
                     g_ptr_array_find(region->kept, peak, NULL) ||
                     g_ptr_array_find(region->misses, peak, NULL));
    json_object *tree = page_peak_tree(page, explanation);
    put(object, "tree", tree);
    if (tree && page->sources) {
        json_object *lines = page_annotation(page, annotate_peak(region, peak));
        put(tree, "lines", lines);
        put_text(tree, "advice", lines ? NULL : advice_for_lines(peak));
    }
    explanation_free(explanation);
}

/* As --peak, --miss and --kept count. */
static const char *fmt_rank(const struct region *region, const struct peak *peak)
{
    guint index = 0;
    if (g_ptr_array_find(region->peaks, peak, &index))
        return fmt_count(index + 1);
    if (g_ptr_array_find(region->misses, peak, &index))
        return fmt("miss %s", fmt_count(index + 1));
    if (g_ptr_array_find(region->busiest, peak, NULL))
        return "most work";
    if (!g_ptr_array_find(region->kept, peak, &index))
        return "spike";
    return fmt("kept %s%s", fmt_count(index + 1),
               peak->warmup    ? " (warm-up)"
               : peak->slowest ? " (longest)"
                               : "");
}

static gboolean is_same_iteration(const void *a, const void *b)
{
    return order_peaks(&a, &b) == 0;
}

/* Adds to `peaks` the worst of each kind that is not among them. */
static void put_spikes(json_object *object, const struct region *region, GPtrArray *peaks)
{
    g_autoptr(GPtrArray) spikes = region_spikes(region);
    json_object *array = put_array(object, "spikes");
    FOR_EACH (const struct spike, spike, spikes) {
        guint index = peaks->len;
        if (!g_ptr_array_find_with_equal_func(peaks, spike->worst, is_same_iteration, &index))
            g_ptr_array_add(peaks, (void *)spike->worst);
        json_object *entry = append_object(array);
        put_count(entry, "peak", index);
        put_count(entry, "count", spike->count);
        put_text(entry, "line", fmt_spike(region, spike));
    }
    put_count(object, "unsorted", unsorted_outliers(region, spikes));
}

static void put_whole_tree(struct page_data *page, json_object *object, const struct region *region)
{
    json_object *tree = page_region_tree(page, region);
    put(object, "tree", tree);
    g_autoptr(Profile) mean = tree && page->sources ? profile_of_mean(region) : NULL;
    if (mean)
        put(tree, "lines", page_annotation(page, annotate_profile(mean, NULL)));
}

/* The misses lead, unless they are only the peaks over again. */
static GPtrArray *listed_peaks(const struct part *part)
{
    g_autoptr(GPtrArray) others = part_peaks(part);
    if (part->peak || !misses_rank_apart(part->region))
        return g_steal_pointer(&others);
    GPtrArray *peaks = g_ptr_array_new();
    g_ptr_array_extend(peaks, part->region->misses, NULL, NULL);
    FOR_EACH (struct peak, peak, others)
        if (!g_ptr_array_find_with_equal_func(part->region->misses, peak, is_same_iteration, NULL))
            g_ptr_array_add(peaks, peak);
    return peaks;
}

static void put_peaks(struct page_data *page, json_object *object, const struct part *part)
{
    g_autoptr(GPtrArray) peaks = listed_peaks(part);
    bool leads_with_miss = peaks->len && misses_rank_apart(part->region) &&
                           peaks->pdata[0] == region_worst(part->region);
    put_flag(object, "leadsWithMiss", leads_with_miss);
    const struct peak *busiest =
        part->peak || !peaks->len ? NULL : notable_busiest(part->region, peaks->pdata[0]);
    if (busiest && !g_ptr_array_find_with_equal_func(peaks, busiest, is_same_iteration, NULL))
        g_ptr_array_add(peaks, (void *)busiest);
    if (!part->peak && !(leads_with_miss && miss_has_own_size(part->region, peaks->pdata[0])))
        put_spikes(object, part->region, peaks);
    json_object *array = put_array(object, "peaks");
    FOR_EACH (const struct peak, peak, peaks) {
        json_object *entry = append_object(array);
        put_text(entry, "rank", fmt_rank(part->region, peak));
        put_peak(page, entry, part->region, peak);
    }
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

static void put_real_peaks(json_object *object, const struct region_comparison *comparison)
{
    json_object *peaks = put_array(object, "peaks");
    for (guint i = 0; i < comparison->real_peaks->len; i++) {
        const struct real_peak *peak = &g_array_index(comparison->real_peaks, struct real_peak, i);
        json_object *entry = append_object(peaks);
        put_count(entry, "iteration", peak->real->iteration);
        put_name(entry, "thread", fmt_peak_thread_label(peak->real));
        put_count(entry, "real", peak->real->values[0]);
        if (peak->paired)
            put_count(entry, "deterministic", peak->deterministic);
        put_text(entry, "verdict", verdict_name(peak->verdict));
        if (peak->real->cause != CAUSE_NONE)
            put_text(entry, "cause", cause_name(peak->real->cause));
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
    put_real_peaks(object, region);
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
        json_object *stack = put_array(row, "stack");
        for (size_t i = 0; i < group->commonest->stack->count; i++)
            json_object_array_add(stack,
                                  json_of_text(fmt_frame(&group->commonest->stack->frames[i])));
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
    put_count(object, "median", summary_percentile(summary, 500));
    put_count(object, "p99", summary_percentile(summary, 990));
    put_count(object, "p999", summary_percentile(summary, 999));
    put_count(object, "warmup", summary->warmup.count);
    put_count(object, "cancelled", summary->cancelled);
    put_budgets(object, page->capture, region);
    put(object, "histogram", page_histogram(page, summary));
    put_peaks(page, object, part);
    put_late_starts(object, page->capture, region);
    put_hazards(object, page->capture, region);
    put_whole_tree(page, object, region);
    put(object, "log", page_log(page, region));
    if (!comparison)
        return;
    FOR_EACH (const struct region_comparison, each, comparison->regions)
        if (each->real == region || each->deterministic == region)
            put_comparison(page, put_object(object, "comparison"), comparison, each);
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

static void append_warnings(json_object *array, const char *lead, const GPtrArray *warnings)
{
    FOR_EACH (const char, warning, warnings)
        json_object_array_add(array, json_of_text(fmt("%s%s", lead, fmt_text(warning))));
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
    put_text(report, "source", fmt_metric(capture));
    put_text(report, "treeAdvice", fmt_tree_advice(capture));
    put_text(report, "waitsAdvice", advice_on_waits(capture));
    append_warnings(page.warnings, "", capture->warnings);
    if (comparison) {
        bool real_shown = comparison->real == capture;
        append_warnings(page.warnings, real_shown ? "deterministic run: " : "real run: ",
                        (real_shown ? comparison->deterministic : comparison->real)->warnings);
        append_warnings(page.warnings, "", comparison->warnings);
    }
    json_object *regions = put_array(report, "regions");
    FOR_EACH (const struct part, part, selection->parts)
        put_region(&page, append_object(regions), part, comparison);
    put_candidates(report, capture);
    return report;
}
