/* SPDX-License-Identifier: MIT */
/* The iterations that the page shows whole. */
#include "page_data.h"
#include "tools/report/analysis/notable.h"
#include "tools/report/export/iterations.h"
#include "tools/report/export/labels.h"
#include "tools/report/model/order.h"
#include "tools/report/view/budget_text.h"
#include "tools/report/view/headline.h"
#include "tools/report/view/source_text.h"
#include "tools/report/view/verdict_text.h"
#include "tools/report/view/wait_text.h"

void put_name(json_object *object, const char *key, const char *raw)
{
    put(object, key, json_object_new_string(safe_text(raw)));
}

void put_stack(json_object *object, const struct stack *stack)
{
    json_object *frames = put_array(object, "stack");
    for (size_t i = 0; i < stack->count; i++)
        json_object_array_add(frames, json_of_text(fmt_frame(&stack->frames[i])));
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

void put_wait_rows(json_object *object, const struct capture *capture, const struct peak *peak)
{
    g_autoptr(GPtrArray) rows = wait_rows(capture, peak, true);
    put_text(object, "cause", fmt_cause(capture, peak));
    put(object, "waits", json_of_texts(rows));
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
    put_stack(object, peak->stack);
    put_text(object, "job", fmt_job(capture, peak));
    put_parts(object, capture, region, peak);
    put_wait_rows(object, capture, peak);
    if (peak->dump)
        put_name(object, "dump", peak->dump);
}

/* Its tree, and with `blames` the line to change. `page` is of its own capture. */
static void put_account(struct page_data *page, json_object *object, const struct region *region,
                        const struct peak *peak, bool blames)
{
    struct explanation *explanation = explain_peak(region, peak, WITH_INLINED);
    /* Of what is kept only as a spike, the text report quotes no source. */
    put_headline(object, blames ? explanation : NULL, page->capture->metrics[0],
                 fmt_peak_reference(region, peak),
                 page->sources || !g_ptr_array_find(peak->thread->spikes, peak, NULL));
    put_text(object, "doubt", blames ? fmt_too_few_samples(peak, explanation) : "");
    json_object *tree = page_peak_tree(page, explanation);
    put(object, "tree", tree);
    if (tree && page->sources) {
        json_object *lines = page_annotation(page, annotate_peak(region, peak));
        put(tree, "lines", lines);
        put_text(tree, "advice", lines ? NULL : advice_for_lines(peak));
    }
    explanation_free(explanation);
}

static const struct real_peak *judged_as(const struct region_comparison *pair,
                                         const struct peak *peak)
{
    for (guint i = 0; pair && i < pair->real_peaks->len; i++)
        if (g_array_index(pair->real_peaks, struct real_peak, i).real == peak)
            return &g_array_index(pair->real_peaks, struct real_peak, i);
    return NULL;
}

/* Samples tell more of a peak that the code did not cause than its twin's usual work does. */
static void put_verdict(struct page_data *page, json_object *object, struct judged_peak judged)
{
    const struct real_peak *peak = judged.peak;
    json_object *verdict = put_object(object, "verdict");
    put_text(verdict, "name", verdict_name(peak->verdict));
    put_text(verdict, "evidence", fmt_verdict(&judged));
    put_text(verdict, "reason", fmt_verdict_reason(&judged));
    put_text(verdict, "advice", fmt_verdict_advice(&judged));
    if (peak->paired)
        put_count(verdict, "work", peak->deterministic);
    json_object_object_del(object, "cause");
    put_text(object, "cause", fmt_verdict_cause(&judged));
    struct page_data counted = *page;
    counted.capture = judged.comparison->deterministic;
    if (peak->twin && peak->twin->recorded && (work_is_of_note(&judged) || !peak->real->recorded))
        put_account(&counted, object, judged.region->deterministic, peak->twin,
                    work_is_of_note(&judged));
    else
        put_account(page, object, judged.region->real, peak->real, !waits_give_answer(peak->real));
    explanation_free(judged.explanation);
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

void page_put_peaks(struct page_data *page, json_object *object, const struct part *part,
                    const struct comparison *runs, const struct region_comparison *pair)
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
        put_flag(entry, "isKept", g_ptr_array_find(peak->thread->kept, peak, NULL));
        put_peak(page, entry, part->region, peak);
        if (judged_as(pair, peak))
            put_verdict(page, entry, judged_peak_new(runs, pair, judged_as(pair, peak)));
        else
            put_account(page, entry, part->region, peak, !waits_give_answer(peak));
    }
}
