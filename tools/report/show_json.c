/* SPDX-License-Identifier: MIT */
#include <printbuf.h>
#include <string.h>

#include "json_parts.h"
#include "show.h"

/* Explaining a peak walks the region's whole tree, so only the costliest get that. */
enum { EXPLAINED_PEAKS = 32 };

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
    for (unsigned bits = 0; bits < PP_CALL_BUCKETS; bits++) {
        uint64_t limit = (uint64_t)1 << bits;
        if (per_call->histogram[bits])
            append_bucket(histogram, limit / 2,
                          bits + 1 < PP_CALL_BUCKETS ? limit - 1 : per_call->figures.max,
                          per_call->histogram[bits]);
    }
}

/* One node at a time: as json-c's objects, a large tree would take a gigabyte. */
static void write_node(struct printbuf *buffer, const struct node *node, bool root, int flags)
{
    json_object *object = json_object_new_object();
    put(object, "function", json_of_text(node->function));
    if (!node->samples)
        put_count(object, "calls", node->calls);
    put_count(object, "self", node->self);
    put_count(object, "total", node->total);
    if (root && node->samples)
        put_flag(object, "sampled", true);
    put_unless_zero(object, "samples", node->samples);
    put_unless_zero(object, "iterations", node->iterations);
    if (node->per_call)
        put_per_call(put_object(object, "per_call"), node->per_call);
    put_array(object, "children");
    size_t length;
    const char *text = json_object_to_json_string_length(object, flags, &length);
    printbuf_memappend(buffer, text, (int)(length - strlen("]}")));
    json_object_put(object);
    for (guint i = 0; i < node->children->len; i++) {
        if (i)
            printbuf_strappend(buffer, ",");
        write_node(buffer, node->children->pdata[i], false, flags);
    }
    printbuf_strappend(buffer, "]}");
}

static int write_tree(json_object *object, struct printbuf *buffer, int level, int flags)
{
    (void)level;
    write_node(buffer, json_object_get_userdata(object), true, flags);
    return 0;
}

static void put_tree(json_object *object, const struct node *root)
{
    if (root)
        json_object_set_serializer(put_object(object, "tree"), write_tree, (void *)root, NULL);
}

static void put_stack(json_object *object, const struct stack *stack)
{
    json_object *array = put_array(object, "stack");
    for (size_t i = 0; i < stack->count; i++) {
        json_object *frame = append_object(array);
        put_text(frame, "function", stack->frames[i].function);
        put_text(frame, "file", stack->frames[i].file);
        put_unless_zero(frame, "line", stack->frames[i].line);
    }
}

static void put_rank(json_object *object, int64_t rank)
{
    if (rank >= 0)
        put_count(object, "rank", (uint64_t)rank);
}

static void put_origin(json_object *object, const struct origin *origin)
{
    put_text(object, "host", origin->host);
    put_count(object, "pid", origin->pid);
    put_rank(object, origin->rank);
}

static void put_evidence(json_object *object, const struct pp_evidence *evidence)
{
    put_count(object, "off_cpu_ns", evidence->preempted_ns + evidence->blocked_ns);
    put_count(object, "preempted_ns", evidence->preempted_ns);
    put_count(object, "blocked_ns", evidence->blocked_ns);
    put_count(object, "preemptions", evidence->preemptions);
    put_count(object, "blocks", evidence->blocks);
    put_count(object, "page_faults", evidence->page_faults);
    put_count(object, "huge_page_faults", evidence->huge_page_faults);
    put_count(object, "migrations", evidence->migrations);
    put_unless_zero(object, "lost_switches", evidence->lost_switches);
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
        put_for_metric(object, capture->metrics[i], json_object_new_uint64(values[i]));
    return object;
}

static void put_peak(json_object *object, const struct capture *capture, const struct peak *peak)
{
    put_count(object, "cost", peak->values[0]);
    put_count(object, "iteration", peak->iteration);
    put(object, "thread", json_of_text(peak->thread_name));
    put_origin(object, &peak->origin);
    if (!capture_is_deterministic(capture))
        put_count(object, "began_ns", peak->began);
    put(object, "tags", json_of_tags(peak->tags));
    put(object, "metrics", json_of_values(capture, peak->values));
    if (peak_ipc(capture, peak) > 0)
        put_real(object, "ipc", peak_ipc(capture, peak));
    put_text(object, "cause", cause_name(peak->cause));
    if (peak->has_evidence)
        put_evidence(put_object(object, "evidence"), &peak->evidence);
    if (peak->slowest)
        put_flag(object, "slowest", true);
    if (peak->warmup)
        put_flag(object, "warmup", true);
    put_text(object, "dump", peak->dump);
    put_stack(object, peak->stack);
    put_tree(object, peak->tree);
}

static void put_peaks(json_object *array, const struct capture *capture,
                      const struct region *region, const GPtrArray *peaks)
{
    for (guint i = 0; i < peaks->len; i++) {
        json_object *object = append_object(array);
        put_peak(object, capture, peaks->pdata[i]);
        struct explanation *explanation =
            i < EXPLAINED_PEAKS ? explain_peak(region, peaks->pdata[i]) : NULL;
        put(object, "explanation", json_of_explanation(explanation));
        explanation_free(explanation);
    }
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
    for (unsigned i = 0; i < PP_BUCKETS; i++)
        if (summary->histogram[i])
            append_bucket(histogram, pp_bucket_low(i), pp_bucket_high(i), summary->histogram[i]);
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
        if (region->budgets[i] != PP_NO_BUDGET || figures->over_budget)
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

static void put_thread(json_object *object, const struct thread *thread)
{
    put(object, "name", json_of_text(thread->name));
    put_rank(object, thread->rank);
    put_figures(object, &thread->summary.metrics[0].figures);
    put_uncounted(object, &thread->summary);
    if (thread->folded > 1)
        put_count(object, "threads", thread->folded);
    put_unless_zero(object, "logged", thread->log->len);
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
    if (summary->longest_interval) {
        json_object *interval = put_object(object, "interval");
        put_unless_zero(interval, "typical_ns", region->typical_interval);
        put_count(interval, "longest_ns", summary->longest_interval);
        put_count(interval, "longest_iteration", summary->longest_interval_iteration);
    }
    json_object *threads = put_array(object, "threads");
    FOR_EACH (const struct thread, thread, region->threads)
        put_thread(append_object(threads), thread);
    json_object *callers = region->callers->len ? put_array(object, "callers") : NULL;
    FOR_EACH (const struct caller, caller, region->callers) {
        json_object *entry = append_object(callers);
        put_stack(entry, caller->stack);
        put_figures(entry, &caller->figures);
    }
    put_peaks(put_array(object, "peaks"), capture, region, region->peaks);
    put_peaks(put_array(object, "kept"), capture, region, region->kept);
    put_tree(object, region->tree);
}

static void put_run(json_object *object, const struct capture *capture)
{
    put_count(object, "schema", JSON_SCHEMA);
    put_text(object, "backend", capture->backend);
    put_text(object, "engine", capture->engine);
    put_text(object, "metric", capture->metrics[0]);
    put_text(object, "model", capture->model);
    put_flag(object, "complete", capture->state == RUN_COMPLETE);
    if (capture->state == RUN_RUNNING)
        put_flag(object, "running", true);
    put_text(object, "program", capture->program);
    put_count(object, "processes", capture->processes);
    if (capture->processes == 1)
        put_origin(object, &capture->origin);
    put_text(object, "valgrind", capture->valgrind);
    put_text(object, "processor", capture->processor);
    put_text(object, "libc", capture->libc);
    put_unless_zero(object, "sample_hz", capture->sample_hz);
    static const uint64_t none[PP_MAX_METRICS];
    if (memcmp(capture->read_costs, none, sizeof(none)) != 0)
        put(object, "read_costs", json_of_values(capture, capture->read_costs));
    put(object, "warnings", json_of_texts(capture->warnings));
}

static void put_lists(json_object *object, const struct capture *capture)
{
    json_object *modules = capture->modules->len ? put_array(object, "modules") : NULL;
    FOR_EACH (const struct module, module, capture->modules) {
        json_object *entry = append_object(modules);
        put_text(entry, "path", module->path);
        put_text(entry, "build_id", module->build_id);
    }
    json_object *candidates = capture->candidates->len ? put_array(object, "candidates") : NULL;
    FOR_EACH (const struct candidate, candidate, capture->candidates) {
        json_object *entry = append_object(candidates);
        put_text(entry, "function", candidate->function);
        put_figures(entry, &candidate->per_call);
        put_count(entry, "worst_call", candidate->worst_call);
        put_real(entry, "excess", candidate_excess(candidate));
    }
}

void show_json(FILE *out, const struct capture *capture, const struct show_options *options)
{
    json_object *object = json_object_new_object();
    put_run(object, capture);
    json_object *regions = put_array(object, "regions");
    FOR_EACH (const struct region, region, capture->regions)
        if (!options->region || options->region == region)
            put_region(append_object(regions), capture, region);
    put_lists(object, capture);
    print_json(out, object);
}
