/* SPDX-License-Identifier: MIT */
/* Long lists are written an item at a time: as json-c's objects, a tree could take gigabytes. */
#include <string.h>

#include "show.h"
#include "tools/report/analysis/ranking.h"
#include "tools/report/analysis/source_lines.h"
#include "tools/report/analysis/spikes.h"
#include "tools/report/view/hazard_text.h"
#include "tools/report/view/wait_json.h"

/* Explaining a peak walks the region's whole tree, so only the costliest get that. */
enum { EXPLAINED_PEAKS = 32 };

struct json_view {
    FILE *out;
    const struct capture *capture;
    const struct region *region;
};

typedef void item_writer(const struct json_view *view, const void *item);

/* Takes `object`, which has a field already, and leaves it open for more. */
static void write_head(const struct json_view *view, json_object *object)
{
    size_t length;
    const char *text =
        json_object_to_json_string_length(object, JSON_C_TO_STRING_NOSLASHESCAPE, &length);
    fwrite(text, 1, length - strlen("}"), view->out);
    json_object_put(object);
}

static void write_whole(const struct json_view *view, json_object *object)
{
    write_head(view, object);
    fputc('}', view->out);
}

static void write_list(const struct json_view *view, const char *key, const GPtrArray *items,
                       item_writer *write)
{
    fprintf(view->out, ",\"%s\":[", key);
    for (guint i = 0; i < items->len; i++) {
        if (i)
            fputc(',', view->out);
        write(view, items->pdata[i]);
    }
    fputc(']', view->out);
}

static void put_spread(json_object *object, const struct pp_figures *figures)
{
    if (!figures->count)
        return;
    put_count(object, "min", pp_figures_min(figures));
    put_count(object, "max", figures->max);
    put_count(object, "sum", figures->sum);
    put_real(object, "mean", pp_figures_mean(figures));
    put_real(object, "stddev", pp_figures_deviation(figures));
}

static void put_figures(json_object *object, const struct pp_figures *figures)
{
    put_count(object, "count", figures->count);
    put_spread(object, figures);
}

static void put_unless_zero(json_object *object, const char *key, uint64_t value)
{
    if (value)
        put_count(object, key, value);
}

static void append_bucket(json_object *histogram, uint64_t min, uint64_t max, uint64_t count)
{
    json_object *bucket = append_object(histogram);
    put_count(bucket, "min", min);
    put_count(bucket, "max", max);
    put_count(bucket, "count", count);
}

static void put_per_call(json_object *object, const struct call_figures *per_call)
{
    put_spread(object, &per_call->figures);
    json_object *histogram = put_array(object, "histogram");
    for (unsigned bits = 0; bits < per_call->bucket_count; bits++) {
        uint64_t limit = (uint64_t)1 << bits;
        if (per_call->histogram[bits])
            append_bucket(histogram, limit / 2,
                          bits + 1 < PP_CALL_BUCKETS ? limit - 1 : per_call->figures.max,
                          per_call->histogram[bits]);
    }
}

static json_object *json_of_node(const struct node *node)
{
    json_object *object = json_object_new_object();
    put(object, "function", json_of_text(node->function));
    if (!node->samples)
        put_count(object, "calls", node->calls);
    put_count(object, "self", node->self);
    put_count(object, "total", node->total);
    put_unless_zero(object, "samples", node->samples);
    put_unless_zero(object, "iterations", node->iterations);
    if (node->per_call)
        put_per_call(put_object(object, "per_call"), node->per_call);
    return object;
}

static void write_node(const struct json_view *view, const void *item)
{
    const struct node *node = item;
    write_head(view, json_of_node(node));
    write_list(view, "children", node->children, write_node);
    fputc('}', view->out);
}

static void write_tree(const struct json_view *view, const struct node *root)
{
    if (!root)
        return;
    json_object *object = json_of_node(root);
    if (root->samples)
        put_flag(object, "sampled", true);
    fputs(",\"tree\":", view->out);
    write_head(view, object);
    write_list(view, "children", root->children, write_node);
    fputc('}', view->out);
}

static void put_origin(json_object *object, const struct origin *origin)
{
    put_text(object, "host", origin->host);
    put_count(object, "pid", origin->pid);
    put_rank(object, origin->rank);
}

static void put_evidence(json_object *object, const struct pp_evidence *evidence)
{
    put_count(object, "off_cpu_ns", time_off_cpu(evidence));
    put_count(object, "preempted_ns", evidence->preempted_ns);
    put_count(object, "blocked_ns", evidence->blocked_ns);
    put_count(object, "preemptions", evidence->preemptions);
    put_count(object, "blocks", evidence->blocks);
    put_count(object, "page_faults", evidence->page_faults);
    put_count(object, "huge_page_faults", evidence->huge_page_faults);
    put_count(object, "migrations", evidence->migrations);
    put_unless_zero(object, "lost_switches", evidence->lost_switches);
    put_unless_zero(object, "lost_ns", evidence->lost_ns);
}

static void put_for_metric(json_object *object, const char *metric, json_object *value)
{
    g_autofree char *key = g_utf8_make_valid(metric, -1);
    put(object, key, value);
}

static json_object *json_of_values(const struct capture *capture, const uint64_t *values)
{
    json_object *object = json_object_new_object();
    for (uint32_t i = 0; i < capture->metric_count; i++)
        if (values[i] != PP_NO_VALUE)
            put_for_metric(object, capture->metrics[i], json_object_new_uint64(values[i]));
    return object;
}

static void put_peak(json_object *object, const struct capture *capture, const struct peak *peak)
{
    put_count(object, "cost", peak->values[0]);
    put_count(object, "iteration", peak->iteration);
    put(object, "thread", json_of_text(peak->thread_name));
    put_origin(object, &peak->origin);
    put_text(object, "case", peak->test_case);
    if (peak->has_budget) {
        put_count(object, "budget", peak->budget);
        put_text(object, "budget_metric", capture->metrics[peak->budget_metric]);
    }
    if (!capture_is_deterministic(capture))
        put_count(object, "began_ns", peak->began);
    put(object, "tags", json_of_tags(peak->tags));
    put(object, "metrics", json_of_values(capture, peak->values));
    if (peak_ipc(capture, peak) > 0)
        put_real(object, "ipc", peak_ipc(capture, peak));
    int ns = capture_metric(capture, "ns");
    put_unless_zero(object, "visits", peak->visit_count);
    if (peak->visit_count && ns >= 0) {
        put_count(object, "running_ns", peak->values[ns] - peak->suspended_ns);
        put_count(object, "suspended_ns", peak->suspended_ns);
    }
    put_text(object, "cause", cause_name(peak->cause));
    if (peak->has_evidence)
        put_evidence(put_object(object, "evidence"), &peak->evidence);
    if (peak->slowest)
        put_flag(object, "slowest", true);
    if (peak->warmup)
        put_flag(object, "warmup", true);
    put_text(object, "dump", peak->dump);
    put(object, "stack", json_of_stack(peak->stack));
    put_waits(object, capture, peak);
}

static void put_parts(json_object *object, const struct json_view *view, const struct peak *peak)
{
    json_object *array = peak->parts ? put_array(object, "regions") : NULL;
    for (guint i = 0; array && i < peak->parts->len; i++) {
        const struct nested *part = &g_array_index(peak->parts, struct nested, i);
        json_object *entry = append_object(array);
        put(entry, "name", json_of_text(part->region));
        put_count(entry, "count", part->count);
        put_count(entry, "cost", part->cost);
        put_real(entry, "typical", typical_part(view->capture, view->region, peak, part->region));
    }
    put_unless_zero(object, "omitted_regions", peak->omitted_parts);
}

static bool leads(const GPtrArray *peaks, const struct peak *peak)
{
    for (guint i = 0; i < MIN(peaks->len, EXPLAINED_PEAKS); i++)
        if (peaks->pdata[i] == peak)
            return true;
    return false;
}

static void write_lines(const struct json_view *view, const struct peak *peak)
{
    g_autoptr(GArray) lines = peak_source_lines(view->region, peak);
    if (!lines)
        return;
    fputs(",\"lines\":[", view->out);
    const struct source_line *first = (const struct source_line *)lines->data;
    for (const struct source_line *line = first; line < first + lines->len && line->self; line++) {
        json_object *object = json_of_frame(&line->frame);
        put_count(object, "self", line->self);
        put_real(object, "typical", line->typical);
        if (line->samples) {
            put_count(object, "samples", line->samples);
        } else {
            put_count(object, "runs", line->runs);
            put_real(object, "typical_runs", line->typical_runs);
        }
        fputs(line == first ? "" : ",", view->out);
        write_whole(view, object);
    }
    fputc(']', view->out);
}

static void write_spike(const struct json_view *view, const void *item)
{
    const struct spike *spike = item;
    json_object *object = json_object_new_object();
    put_count(object, "iteration", spike->worst->iteration);
    put(object, "thread", json_of_text(spike->worst->thread_name));
    put_count(object, "cost", spike->worst->values[0]);
    put_count(object, "count", spike->count);
    put(object, "tags", json_of_tags(spike->worst->tags));
    put(object, "frames", json_of_stack(spike->blame->frames));
    put_line_to_change(object, spike->blame);
    write_whole(view, object);
}

static void write_peak(const struct json_view *view, const void *item)
{
    const struct peak *peak = item;
    json_object *object = json_object_new_object();
    put_peak(object, view->capture, peak);
    put_parts(object, view, peak);
    bool explained = leads(view->region->peaks, peak) || leads(view->region->kept, peak) ||
                     leads(view->region->busiest, peak) || leads(view->region->misses, peak);
    struct explanation *explanation =
        explained ? explain_peak(view->region, peak, REAL_FUNCTIONS) : NULL;
    put(object, "explanation", json_of_explanation(explanation));
    explanation_free(explanation);
    write_head(view, object);
    write_lines(view, peak);
    write_tree(view, peak_tree(peak));
    fputc('}', view->out);
}

static void write_late_start(const struct json_view *view, const void *item)
{
    const struct peak *interval = item;
    json_object *object = json_object_new_object();
    put_count(object, "ns", interval->values[0]);
    put_count(object, "iteration", interval->iteration);
    put(object, "thread", json_of_text(interval->thread_name));
    put_origin(object, &interval->origin);
    put_text(object, "cause", cause_name(interval->cause));
    if (interval->has_evidence)
        put_evidence(put_object(object, "evidence"), &interval->evidence);
    put_waits(object, view->capture, interval);
    write_whole(view, object);
}

static void put_distribution(json_object *object, const struct summary *summary)
{
    if (!summary->metrics[0].figures.count)
        return;
    json_object *percentiles = put_object(object, "percentiles");
    put_count(percentiles, "50", summary_percentile(summary, 500));
    put_count(percentiles, "90", summary_percentile(summary, 900));
    put_count(percentiles, "99", summary_percentile(summary, 990));
    put_count(percentiles, "99.9", summary_percentile(summary, 999));
    json_object *histogram = put_array(object, "histogram");
    for (size_t i = 0; i < summary->bucket_count; i++) {
        struct bucket each = summary->buckets[i];
        append_bucket(histogram, pp_bucket_low(each.index), pp_bucket_high(each.index), each.count);
    }
}

static void put_metrics(json_object *object, const struct capture *capture,
                        const struct region *region)
{
    for (uint32_t i = 0; i < capture->metric_count; i++) {
        const struct pp_metric_figures *figures = &region->summary.metrics[i];
        json_object *metric = json_object_new_object();
        put_spread(metric, &figures->figures);
        if (region->budgets[i] != PP_NO_BUDGET)
            put_count(metric, "budget", region->budgets[i]);
        if (region->rates[i].tag) {
            json_object *rate = put_object(metric, "budget_for_each");
            put(rate, "tag", json_of_text(region->rates[i].tag));
            put_real(rate, "budget", (double)region->rates[i].parts / PP_RATE_PARTS);
        }
        if (budgets_vary(region, i)) {
            json_object *tightest = put_object(metric, "tightest");
            put_count(tightest, "value", figures->budgets.tightest_value);
            put_count(tightest, "budget", figures->budgets.tightest_budget);
        }
        if (region_has_budget(region, i))
            put_count(metric, "over_budget", figures->over_budget);
        put_for_metric(object, capture->metrics[i], metric);
    }
}

static void put_uncounted(json_object *object, const struct summary *summary)
{
    if (summary->warmup.count)
        put_figures(put_object(object, "warmup"), &summary->warmup);
    put_unless_zero(object, "cancelled", summary->cancelled);
    put_unless_zero(object, "open", summary->open);
}

static void write_thread(const struct json_view *view, const void *item)
{
    const struct thread *thread = item;
    json_object *object = json_object_new_object();
    put(object, "name", json_of_text(thread->name));
    put_rank(object, thread->rank);
    put_figures(object, &thread->summary.metrics[0].figures);
    put_uncounted(object, &thread->summary);
    if (thread->folded > 1)
        put_count(object, "threads", thread->folded);
    put_unless_zero(object, "logged", thread->log->len);
    write_whole(view, object);
}

static void write_caller(const struct json_view *view, const void *item)
{
    const struct caller *caller = item;
    json_object *object = json_object_new_object();
    put(object, "stack", json_of_stack(caller->stack));
    put_figures(object, &caller->figures);
    write_whole(view, object);
}

static void put_region(json_object *object, const struct capture *capture,
                       const struct region *region)
{
    const struct summary *summary = &region->summary;
    put(object, "name", json_of_text(region->name));
    put_figures(object, &summary->metrics[0].figures);
    put_distribution(object, summary);
    put_metrics(put_object(object, "metrics"), capture, region);
    if (region_ipc(capture, region) > 0)
        put_real(object, "ipc", region_ipc(capture, region));
    put_uncounted(object, summary);
    put_unless_zero(object, "jobs", region->jobs);
    json_object *cases = region->cases ? put_array(object, "cases") : NULL;
    for (guint i = 0; cases && i < region->cases->len; i++) {
        const struct case_figures *each = &g_array_index(region->cases, struct case_figures, i);
        json_object *entry = append_object(cases);
        put(entry, "name", json_of_text(each->name));
        put_figures(entry, &each->costs);
    }
    json_object *doubts = region_is_in_doubt(region) ? put_array(object, "not_exact") : NULL;
    for (unsigned i = 0; doubts && i < PP_INCIDENT_KINDS; i++)
        if (region->incidents[i] && pp_doubt_name(i))
            json_object_array_add(doubts, json_of_text(pp_doubt_name(i)));
    if (summary->longest_interval) {
        json_object *interval = put_object(object, "interval");
        put_unless_zero(interval, "typical_ns", region->typical_interval);
        put_count(interval, "longest_ns", summary->longest_interval);
        put_count(interval, "longest_iteration", summary->longest_interval_iteration);
    }
}

static void write_hazard(const struct json_view *view, const void *item)
{
    write_whole(view, json_of_hazard(item));
}

static void write_region(const struct json_view *outer, const void *item)
{
    const struct region *region = item;
    struct json_view view = {outer->out, outer->capture, region};
    json_object *object = json_object_new_object();
    put_region(object, view.capture, region);
    json_object *unfinished =
        region->unfinished_waits ? put_array(object, "unfinished_waits") : NULL;
    for (guint i = 0; i < waits_count(region->unfinished_waits); i++)
        json_object_array_add(unfinished, json_of_wait(waits_at(region->unfinished_waits, i)));
    write_head(&view, object);
    write_list(&view, "threads", region->threads, write_thread);
    if (region->callers->len)
        write_list(&view, "callers", region->callers, write_caller);
    write_list(&view, "peaks", region->peaks, write_peak);
    write_list(&view, "kept", region->kept, write_peak);
    if (region->misses->len || tightest_budget_share(region) >= 0)
        write_list(&view, "misses", region->misses, write_peak);
    /* Cycles are counted only on the CPU. */
    if (region->busiest->len || capture_metric(view.capture, "cycles") == 0)
        write_list(&view, "cpu_peaks", region->busiest->len ? region->busiest : region->peaks,
                   write_peak);
    if (region->intervals->len)
        write_list(&view, "late_starts", region->intervals, write_late_start);
    g_autoptr(GPtrArray) spikes = region_spikes(region);
    if (region->sites) {
        write_list(&view, "spikes", spikes, write_spike);
        fprintf(view.out, ",\"unsorted_outliers\":%" G_GUINT64_FORMAT,
                unsorted_outliers(region, spikes));
    }
    if (capture_sees(view.capture, PP_HAZARD_SYSCALL) || region->hazards->len)
        write_list(&view, "hazards", region->hazards, write_hazard);
    if (region->warmup_hazards->len)
        write_list(&view, "warmup_hazards", region->warmup_hazards, write_hazard);
    write_tree(&view, region_tree(region));
    fputc('}', view.out);
}

static void put_run(json_object *object, const struct capture *capture)
{
    put_count(object, "schema", JSON_SCHEMA);
    put_text(object, "backend", capture->backend);
    put_text(object, "engine", capture->counter);
    put_text(object, "metric", capture->metrics[0]);
    put_text(object, "model", capture->model);
    put_flag(object, "complete", capture->state == RUN_COMPLETE);
    if (capture->state == RUN_RUNNING)
        put_flag(object, "running", true);
    put_text(object, "program", capture->program);
    put_count(object, "processes", capture->processes);
    if (capture->processes == 1)
        put_origin(object, &capture->origin);
    put_text(object, "threads", whose_work_name(capture));
    put_text(object, "valgrind", capture->valgrind);
    put_text(object, "processor", capture->processor);
    put_text(object, "libc", capture->libc);
    if (capture->watched)
        put_flag(object, "watched", true);
    put_unless_zero(object, "sample_hz", capture->sample_hz);
    static const uint64_t none[PP_MAX_METRICS];
    if (memcmp(capture->read_costs, none, sizeof(none)) != 0)
        put(object, "read_costs", json_of_values(capture, capture->read_costs));
    json_object *kinds =
        capture_sees(capture, PP_HAZARD_SYSCALL) ? put_array(object, "sees") : NULL;
    for (enum pp_hazard_kind kind = 0; kinds && kind < PP_HAZARD_KINDS; kind++)
        if (capture_sees(capture, kind))
            json_object_array_add(kinds, json_of_text(hazard_kind_names[kind]));
    put(object, "warnings", json_of_texts(capture->warnings));
}

static void write_module(const struct json_view *view, const void *item)
{
    const struct module *module = item;
    json_object *object = json_object_new_object();
    put(object, "path", json_of_text(module->path));
    put_text(object, "build_id", module->build_id);
    write_whole(view, object);
}

static void write_candidate(const struct json_view *view, const void *item)
{
    const struct candidate *candidate = item;
    json_object *object = json_object_new_object();
    put_text(object, "function", candidate->function);
    put_figures(object, &candidate->per_call);
    put_count(object, "worst_call", candidate->worst_call);
    put_real(object, "excess", candidate_excess(candidate));
    if (candidate->phase != PP_PHASE_RUNNING)
        put_text(object, "phase", candidate_phase(candidate));
    if (candidate->within)
        put_text(object, "within", candidate->within);
    write_whole(view, object);
}

void show_json(FILE *out, const struct capture *capture, const struct show_options *options)
{
    struct json_view view = {out, capture, NULL};
    g_autoptr(GPtrArray) regions = g_ptr_array_new();
    FOR_EACH (struct region, region, capture->regions)
        if (!options->region || options->region == region)
            g_ptr_array_add(regions, region);
    json_object *object = json_object_new_object();
    put_run(object, capture);
    write_head(&view, object);
    write_list(&view, "regions", regions, write_region);
    if (capture->modules->len)
        write_list(&view, "modules", capture->modules, write_module);
    if (capture->regions->len == 0 && capture->candidates->len)
        write_list(&view, "candidates", capture->candidates, write_candidate);
    fputs("}\n", out);
}
