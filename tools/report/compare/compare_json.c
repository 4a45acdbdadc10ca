/* SPDX-License-Identifier: MIT */
#include "compare_views.h"
#include "tools/report/view/wait_json.h"

static void put_run(json_object *object, const struct capture *capture)
{
    put_text(object, "file", capture->path);
    put_text(object, "backend", capture->backend);
    put_text(object, "metric", capture->metrics[0]);
    put_text(object, "model", capture->model);
}

static void put_distribution(json_object *object, const struct summary *summary)
{
    const struct pp_figures *costs = &summary->metrics[0].figures;
    put_count(object, "count", costs->count);
    put_count(object, "min", pp_figures_min(costs));
    put_count(object, "max", costs->max);
    put_real(object, "mean", pp_figures_mean(costs));
    put_real(object, "stddev", pp_figures_deviation(costs));
    json_object *percentiles = put_object(object, "percentiles");
    put_count(percentiles, "50", summary_percentile(summary, 500));
    put_count(percentiles, "99", summary_percentile(summary, 990));
}

static void put_peak(json_object *object, const struct comparison *comparison,
                     const struct region_comparison *region, const struct real_peak *peak)
{
    const struct peak *real = peak->real;
    int ns = capture_metric(comparison->real, "ns");
    put_count(object, "iteration", real->iteration);
    put_text(object, "thread", real->thread_name);
    put_rank(object, real->origin.rank);
    put(object, "tags", json_of_tags(real->tags));
    put_count(object, "real", real->values[0]);
    if (ns > 0)
        put_count(object, "ns", real->values[ns]);
    put_count(object, peak->paired ? "deterministic" : "deterministic_at_most",
              peak->deterministic);
    put_text(object, "verdict", verdict_name(peak->verdict));
    if (peak->uncounted_calls)
        put(object, "uncounted_calls", json_of_texts(peak->uncounted_calls));
    put_text(object, "cause", cause_name(real->cause));
    put_waits(object, comparison->real, real);
    if (peak->verdict == VERDICT_CODE && peak->twin) {
        struct explanation *explanation =
            explain_peak(region->deterministic, peak->twin, REAL_FUNCTIONS);
        put(object, "explanation", json_of_explanation(explanation));
        explanation_free(explanation);
    }
}

static void put_region(json_object *object, const struct comparison *comparison,
                       const struct region_comparison *region)
{
    put(object, "name", json_of_text(region->real->name));
    put_text(object, "case", region->real->test_case);
    put_flag(object, "same_peak", region->same_peak);
    put_real(object, "correlation", region->correlation);
    put_count(object, "pairs", region->pairs->len);
    put_real(object, "ns_per_instruction", real_per_instruction(comparison, region, "ns"));
    put_real(object, "cycles_per_instruction", real_per_instruction(comparison, region, "cycles"));
    put_distribution(put_object(object, "deterministic"), &region->deterministic->summary);
    put_distribution(put_object(object, "real"), &region->real->summary);
    json_object *peaks = put_array(object, "real_peaks");
    for (guint i = 0; i < region->real_peaks->len; i++)
        put_peak(append_object(peaks), comparison, region,
                 &g_array_index(region->real_peaks, struct real_peak, i));
}

void compare_json(FILE *out, const struct comparison *comparison, const char *only)
{
    json_object *root = json_object_new_object();
    put_count(root, "schema", JSON_SCHEMA);
    put_run(put_object(root, "deterministic"), comparison->deterministic);
    put_run(put_object(root, "real"), comparison->real);
    put(root, "warnings", json_of_texts(comparison->warnings));
    json_object *regions = put_array(root, "regions");
    FOR_EACH (const struct region_comparison, region, comparison->regions)
        if (!only || only == region->real->name)
            put_region(append_object(regions), comparison, region);
    print_json(out, root);
}
