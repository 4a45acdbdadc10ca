/* SPDX-License-Identifier: MIT */
/* The report that people read: the answer first, then what backs it. */
#include <string.h>

#include "assemble.h"
#include "drawing.h"
#include "page.h"
#include "show.h"

enum {
    DETAILED_REGIONS = 3,
    EXPLAINED_KEPT = 2,
    LIST_ROWS = 8,
    FULL_LIST_ROWS = 64,
    STACK_FRAMES = 10,
    BAR_COLUMNS = 48,
    CANDIDATE_ROWS = 15,
};

struct view {
    FILE *out;
    const struct capture *capture;
    const struct show_options *options;
    const char *metric;
    guint list_rows;
};

static const struct pp_figures *costs_of(const struct region *region)
{
    return &region->summary.metrics[0].figures;
}

static const char *say_cost(const struct view *view, uint64_t cost)
{
    return say_value(cost, view->metric);
}

static const char *say_mean(const struct pp_figures *figures, const char *metric)
{
    return say_value(round_to_count(pp_figures_mean(figures)), metric);
}

/* Without what lies outside main() or a thread's function. */
static const char *say_stack(const struct stack *stack, size_t limit)
{
    size_t count = 0;
    while (count < stack->count) {
        const char *function = stack->frames[count].function;
        if (count && strcmp(function, "start_thread") == 0)
            break;
        count++;
        if (strcmp(function, "main") == 0)
            break;
    }
    const char *text = "";
    for (size_t i = 0; i < MIN(count, limit); i++)
        text = say("%s%s%s", text, i ? " < " : "", say_within(say_frame(&stack->frames[i]), 80));
    return count > limit ? say("%s < (%zu more)", text, count - limit) : text;
}

static void print_rest(const struct view *view, guint count)
{
    if (count > view->list_rows)
        fprintf(view->out, "  and %s more; %s\n", say_count(count - view->list_rows),
                view->options->region ? "--format=json has all" : "--region shows more");
}

static void print_answer(const struct view *view, const struct region *region,
                         const struct peak *peak, const char *title)
{
    uint64_t median = summary_percentile(&region->summary, 500);
    const char *text = say("%s %s", title, say_cost(view, peak->values[0]));
    if (median && costs_of(region)->count > 1)
        text =
            say("%s = %sx the median", text, say_number((double)peak->values[0] / (double)median));
    page_paragraph(view->out, "  ",
                   say("%s, at iteration %" G_GUINT64_FORMAT " on %s%s%s", text, peak->iteration,
                       say_thread(view->capture, peak), peak->tags.size ? ", " : "",
                       say_tags(peak->tags)));
}

static void print_reason(const struct view *view, const struct peak *peak,
                         const struct explanation *explanation)
{
    FILE *out = view->out;
    if (peak->cause != CAUSE_NONE)
        page_paragraph(out, "  cause        ", say_cause(view->capture, peak));
    if (peak->cause == CAUSE_WORK && peak_ipc(view->capture, peak) <= 0)
        page_paragraph(
            out, "               ",
            "(with no counters, \"work\" means only that the time was spent on the CPU)");
    if (explanation && explanation->change != CHANGE_NONE) {
        page_paragraph(out, say("  %.0f%% of the excess is in  ", 100 * explanation->share),
                       say_path(explanation));
        page_paragraph(out, "  ", say_change(explanation, view->metric));
    }
    if (explanation && explanation->first_call)
        page_paragraph(out, "  ",
                       "This is first-call cost (lazy binding, a first allocation). "
                       "PEAKPROF_WARMUP=1 sets the first iteration apart.");
    if (peak->stack->count)
        page_paragraph(out, "  called from  ", say_stack(peak->stack, STACK_FRAMES));
    if (peak->dump)
        page_paragraph(out, "  dump         ", say_text(peak->dump));
}

static void print_tree(const struct view *view, const struct peak *peak,
                       const struct explanation *explanation, const char *title)
{
    if (!explanation) {
        if (view->options->focus)
            page_paragraph(
                view->out, "  ",
                say("This iteration has no path through %s.", say_text(view->options->focus)));
        return;
    }
    fputc('\n', view->out);
    if (view->options->focus)
        page_paragraph(view->out, "  ",
                       say("Only the paths through %s:", say_text(view->options->focus)));
    if (explanation->sampled)
        fprintf(view->out, "  Sampled: an estimate from %s, which see only time on the CPU.\n",
                say_many(peak->tree->samples, "sample"));
    draw_contrast(view->out, explanation, view->metric, title, "typical");
}

static void print_distribution(const struct view *view, const struct region *region)
{
    const struct summary *summary = &region->summary;
    const struct pp_figures *costs = costs_of(region);
    const char *min = say_cost(view, pp_figures_min(costs));
    const char *max = say_cost(view, costs->max);
    if (costs->count < 2)
        return;
    if (pp_figures_min(costs) == costs->max) {
        fputs("  every iteration costs the same\n", view->out);
        return;
    }
    page_paragraph(view->out, "  ",
                   say("min %s   median %s   mean %s   p99 %s   max %s", min,
                       say_cost(view, summary_percentile(summary, 500)),
                       say_mean(costs, view->metric),
                       say_cost(view, summary_percentile(summary, 990)), max));
    unsigned columns = (unsigned)MIN(BAR_COLUMNS, PAGE_COLUMNS - 20 - strlen(min) - strlen(max));
    columns = MIN(columns, pp_bucket(costs->max) - pp_bucket(pp_figures_min(costs)) + 1);
    if (columns > 1)
        fprintf(view->out, "  %s |%s| %s  (log-log)\n", min, say_bars(summary, columns), max);
}

static void print_facts(const struct view *view, const struct region *region)
{
    const struct summary *summary = &region->summary;
    for (uint32_t i = 0; i < view->capture->metric_count; i++) {
        const char *metric = view->capture->metrics[i];
        uint64_t over = summary->metrics[i].over_budget;
        if (region->budgets[i] != PP_NO_BUDGET)
            page_paragraph(view->out, "  ",
                           say("budget %s: %s", say_amount(region->budgets[i], metric),
                               over ? say("EXCEEDED by %s", say_many(over, "iteration")) : "kept"));
    }
    if (summary->longest_interval)
        page_paragraph(view->out, "  ",
                       say("begin to begin: %slongest %s, before iteration %" G_GUINT64_FORMAT,
                           region->typical_interval
                               ? say("typical %s, ", say_value(region->typical_interval, "ns"))
                               : "",
                           say_value(summary->longest_interval, "ns"),
                           summary->longest_interval_iteration));
    if (summary->warmup.count)
        fprintf(view->out, "  set apart as warm-up: %s, worst %s\n",
                say_many(summary->warmup.count, "iteration"), say_cost(view, summary->warmup.max));
    if (summary->cancelled)
        fprintf(view->out, "  cancelled: %s\n", say_many(summary->cancelled, "iteration"));
    if (summary->open)
        fprintf(view->out, "  still open: %s\n", say_many(summary->open, "iteration"));
}

static void print_metrics(const struct view *view, const struct region *region,
                          const struct peak *peak)
{
    if (view->capture->metric_count < 2 || !costs_of(region)->count)
        return;
    struct table *table = table_new("Lrrrr");
    table_row(table, "metric", "this peak", "min", "mean", "max");
    for (uint32_t i = 0; i < view->capture->metric_count; i++) {
        const char *metric = view->capture->metrics[i];
        const struct pp_figures *figures = &region->summary.metrics[i].figures;
        table_row(table, say_text(metric), peak ? say_value(peak->values[i], metric) : "",
                  say_value(pp_figures_min(figures), metric), say_mean(figures, metric),
                  say_value(figures->max, metric));
    }
    if (region_ipc(view->capture, region) > 0)
        table_row(table, "instructions per cycle",
                  peak ? say("%.2f", peak_ipc(view->capture, peak)) : "", "",
                  say("%.2f", region_ipc(view->capture, region)), "");
    fputc('\n', view->out);
    table_print(table, view->out, 2);
}

static const char *say_thread_name(const char *name, int64_t rank)
{
    return rank < 0 ? say_text(name) : say("rank %" G_GINT64_FORMAT " %s", rank, say_text(name));
}

static void print_peaks(const struct view *view, const GPtrArray *peaks, const char *title)
{
    int ns = capture_metric(view->capture, "ns");
    struct table *table = table_new("rrrrLrlL");
    table_row(table, title, "cost", "elapsed", "iteration", "thread", "pid", "cause", "tags");
    for (guint i = 0; i < MIN(peaks->len, view->list_rows); i++) {
        const struct peak *peak = peaks->pdata[i];
        table_row(table, say_count(i + 1), say_cost(view, peak->values[0]),
                  ns > 0 ? say_value(peak->values[ns], "ns") : "",
                  say("%" G_GUINT64_FORMAT, peak->iteration),
                  say_thread_name(peak->thread_name, peak->origin.rank),
                  view->capture->processes > 1 ? say("%" G_GUINT64_FORMAT, peak->origin.pid) : "",
                  cause_name(peak->cause), say_tags(peak->tags));
    }
    fputc('\n', view->out);
    table_print(table, view->out, 2);
    print_rest(view, peaks->len);
}

static void add_figures(const struct view *view, struct table *table,
                        const struct pp_figures *figures, const char *name)
{
    table_row(table, say_count(figures->count), say_cost(view, pp_figures_min(figures)),
              say_mean(figures, view->metric), say_cost(view, figures->max), name);
}

static struct table *figures_table(const struct view *view, const char *title)
{
    struct table *table = table_new("rrrrL");
    table_row(table, "count", "min", "mean", "max", title);
    fputc('\n', view->out);
    return table;
}

static int order_by_worst(const void *first, const void *second)
{
    return ORDER((*(struct thread *const *)second)->summary.metrics[0].figures.max,
                 (*(struct thread *const *)first)->summary.metrics[0].figures.max);
}

static void print_splits(const struct view *view, const struct region *region)
{
    if (region->threads->len > 1) {
        g_autoptr(GPtrArray) threads = g_ptr_array_new();
        g_ptr_array_extend(threads, region->threads, NULL, NULL);
        g_ptr_array_sort(threads, order_by_worst);
        struct table *table = figures_table(view, "thread");
        for (guint i = 0; i < MIN(threads->len, view->list_rows); i++) {
            const struct thread *thread = threads->pdata[i];
            add_figures(view, table, &thread->summary.metrics[0].figures,
                        say_thread_name(thread->name, thread->rank));
        }
        table_print(table, view->out, 2);
        print_rest(view, threads->len);
    }
    if (region->callers->len > 1) {
        struct table *table = figures_table(view, "entered from");
        for (guint i = 0; i < MIN(region->callers->len, view->list_rows); i++) {
            const struct caller *caller = region->callers->pdata[i];
            add_figures(view, table, &caller->figures,
                        caller->stack->count ? say_stack(caller->stack, 3) : "(other callers)");
        }
        table_print(table, view->out, 2);
        print_rest(view, region->callers->len);
    }
}

static void print_whole(const struct view *view, const struct region *region,
                        const struct peak *peak, const char *title)
{
    struct explanation *explanation = explain_peak(region, peak);
    fputc('\n', view->out);
    print_answer(view, region, peak, title);
    print_reason(view, peak, explanation);
    print_tree(view, peak, explanation, "this one");
    explanation_free(explanation);
}

static void print_kept(const struct view *view, const struct region *region)
{
    int ns = capture_metric(view->capture, "ns");
    const struct peak *slowest = NULL;
    guint explained = 0;
    if (region->kept->len)
        print_peaks(view, region->kept, "kept");
    FOR_EACH (const struct peak, peak, region->kept) {
        if (!peak->slowest &&
            (view->options->region ? view->list_rows : EXPLAINED_KEPT) > explained++)
            print_whole(view, region, peak, "kept:");
        if (peak->slowest && ns >= 0 && peak->values[ns] == region->summary.metrics[ns].figures.max)
            slowest = peak;
    }
    if (slowest)
        print_whole(view, region, slowest,
                    say("longest in time (%s):", say_value(slowest->values[ns], "ns")));
}

static void print_region(const struct view *view, const struct region *region)
{
    FILE *out = view->out;
    page_paragraph(out, "",
                   say("%s   %s   %s", say_within(region->name, 200),
                       say_many(costs_of(region)->count, "iteration"), say_metric(view->capture)));
    guint rank = MIN(view->options->peak, region->peaks->len);
    const struct peak *peak = rank ? region->peaks->pdata[rank - 1] : NULL;
    if (rank && rank < view->options->peak)
        fprintf(out, "  (there is no peak %u; PEAKPROF_PEAKS keeps more)\n", view->options->peak);
    if (peak)
        print_answer(view, region, peak, rank == 1 ? "worst" : say("peak %u:", rank));
    else if (costs_of(region)->count)
        fprintf(out, "  worst %s\n", say_cost(view, costs_of(region)->max));
    print_distribution(view, region);
    print_facts(view, region);
    if (peak) {
        struct explanation *explanation = explain_peak(region, peak);
        fputc('\n', out);
        print_reason(view, peak, explanation);
        print_tree(view, peak, explanation, "peak");
        explanation_free(explanation);
    }
    print_metrics(view, region, peak);
    if (region->peaks->len > 1)
        print_peaks(view, region->peaks, "peak");
    print_splits(view, region);
    print_kept(view, region);
    fputc('\n', out);
}

/* Above 1 if a budget was passed; 0 if there is none. */
static double budget_used(const struct region *region)
{
    double most = 0;
    for (size_t i = 0; i < PP_MAX_METRICS; i++)
        if (region->budgets[i] != PP_NO_BUDGET)
            most = MAX(most, (double)region->summary.metrics[i].figures.max /
                                 (double)MAX(region->budgets[i], 1));
    return most;
}

static int order_by_concern(const void *first, const void *second)
{
    const struct region *a = *(struct region *const *)first;
    const struct region *b = *(struct region *const *)second;
    int order = ORDER(MAX(budget_used(b), 1), MAX(budget_used(a), 1));
    return order ? order : ORDER(costs_of(b)->max, costs_of(a)->max);
}

static void print_overview(const struct view *view, const GPtrArray *regions)
{
    struct table *table = table_new("Lrrrrrl");
    table_row(table, "region", "iterations", "median", "worst", "at", "of budget", "cause");
    FOR_EACH (const struct region, region, regions) {
        const struct peak *peak = region->peaks->len ? region->peaks->pdata[0] : NULL;
        bool ran = costs_of(region)->count;
        table_row(table, say_text(region->name), say_count(costs_of(region)->count),
                  ran ? say_cost(view, summary_percentile(&region->summary, 500)) : "-",
                  ran ? say_cost(view, costs_of(region)->max) : "-",
                  peak ? say("%" G_GUINT64_FORMAT, peak->iteration) : "",
                  budget_used(region) > 0 ? say("%.0f%%", 100 * budget_used(region)) : "",
                  peak ? cause_name(peak->cause) : "");
    }
    table_print(table, view->out, 0);
    fputc('\n', view->out);
}

static void print_regions(const struct view *view)
{
    g_autoptr(GPtrArray) regions = g_ptr_array_new();
    g_ptr_array_extend(regions, view->capture->regions, NULL, NULL);
    g_ptr_array_sort(regions, order_by_concern);
    if (regions->len > 1)
        print_overview(view, regions);
    /* One more in full is better than a line that says so. */
    guint detailed = regions->len <= DETAILED_REGIONS + 1 ? regions->len : DETAILED_REGIONS;
    for (guint i = 0; i < detailed; i++)
        print_region(view, regions->pdata[i]);
    if (detailed < regions->len)
        fprintf(view->out, "--region NAME shows any of the other %s.\n",
                say_many(regions->len - detailed, "region"));
}

static void print_candidates(const struct view *view)
{
    const GPtrArray *candidates = view->capture->candidates;
    page_paragraph(view->out, "",
                   say("No region was measured. These functions' worst calls stand furthest above "
                       "their others, in %s:",
                       say_metric(view->capture)));
    struct table *table = table_new("rrrrL");
    table_row(table, "worst call", "others' mean", "calls", "worst is", "function");
    for (guint i = 0; i < MIN(candidates->len, CANDIDATE_ROWS); i++) {
        const struct candidate *candidate = candidates->pdata[i];
        const struct pp_figures *calls = &candidate->per_call;
        table_row(table, say_cost(view, calls->max),
                  say_cost(view, round_to_count(mean_of_others(calls, calls->max))),
                  say_count(calls->count), say("#%" G_GUINT64_FORMAT, candidate->worst_call),
                  say_text(candidate->function));
    }
    fputc('\n', view->out);
    table_print(table, view->out, 2);
    /* An offset is no name to give to --function. */
    FOR_EACH (const struct candidate, candidate, candidates) {
        if (!strstr(candidate->function, "+0x") && !g_str_has_prefix(candidate->function, "0x")) {
            g_autofree char *quoted = g_shell_quote(say_text(candidate->function));
            bool plain = !strpbrk(candidate->function, " !\"#$&'()*;<>?[\\]`{|}~");
            fprintf(view->out, "\nTry: peakprof-run --function %s -- PROGRAM\n",
                    plain ? say_text(candidate->function) : quoted);
            break;
        }
    }
    fputc('\n', view->out);
}

static void print_source(const struct view *view)
{
    const struct capture *capture = view->capture;
    const char *text = say("%s: %s, %s backend", say_text(capture->path),
                           say_text(capture->program), say_text(capture->backend));
    if (capture->engine[0] && strcmp(capture->engine, "peakprof") != 0)
        text = say("%s under %s", text, say_text(capture->engine));
    if (capture->model[0])
        text = say("%s, model %s", text, say_text(capture->model));
    if (capture->processes > 1)
        text = say("%s, %s processes", text, say_count(capture->processes));
    if (capture->read_costs[0])
        text = say("%s; measuring costs %s, taken out of each iteration", text,
                   say_amount(capture->read_costs[0], view->metric));
    page_paragraph(view->out, "", text);
}

void show_text(FILE *out, const struct capture *capture, const struct show_options *options)
{
    struct view view = {out, capture, options, capture->metrics[0],
                        options->region ? FULL_LIST_ROWS : LIST_ROWS};
    if (capture->state != RUN_COMPLETE)
        fputs("This capture is incomplete: see the warnings at the end.\n\n", out);
    if (options->region)
        print_region(&view, options->region);
    else
        print_regions(&view);
    if (capture->candidates->len)
        print_candidates(&view);
    else if (capture->regions->len == 0)
        fputs("No region was measured. Mark one with PEAKPROF_BEGIN and PEAKPROF_END, or name a "
              "function with\n`peakprof-run --function NAME`.\n\n",
              out);
    print_source(&view);
    page_warnings(out, capture->warnings);
}
