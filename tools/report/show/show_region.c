/* SPDX-License-Identifier: MIT */
/* One region in the text report: the answer first, then what backs it. */
#include <string.h>

#include "sections.h"
#include "tools/report/analysis/notable.h"
#include "tools/report/analysis/ranking.h"
#include "tools/report/model/order.h"
#include "tools/report/view/budget_text.h"
#include "tools/report/view/drawing.h"
#include "tools/report/view/wait_text.h"

enum { EXPLAINED_KEPT = 2, BAR_COLUMNS = 48 };

const char *fmt_percentile(const struct view *view, const struct region *region, unsigned per_mille)
{
    return fmt("%s%s", percentile_is_exact(&region->summary, per_mille) ? "" : "~",
               fmt_cost(view, summary_percentile(&region->summary, per_mille)));
}

static const char *fmt_mean(const struct pp_figures *figures, const char *metric)
{
    return fmt_value(round_to_count(pp_figures_mean(figures)), metric);
}

static void print_rest(const struct view *view, guint count)
{
    if (count > view->list_rows)
        fprintf(view->out, "  and %s more%s\n", fmt_count(count - view->list_rows),
                view->options->region ? "; --format=json has all" : "");
}

static void print_distribution(const struct view *view, const struct topic *topic)
{
    const struct region *region = topic->region;
    const struct summary *summary = &region->summary;
    const struct pp_figures *costs = costs_of(region);
    const char *min = fmt_cost(view, pp_figures_min(costs));
    const char *max = fmt_cost(view, costs->max);
    if (costs->count < 2)
        return;
    if (pp_figures_min(costs) == costs->max) {
        fputs("  every iteration costs the same\n", view->out);
        return;
    }
    print_paragraph(view->out, "  ",
                    fmt("min %s   median %s   mean %s   p99 %s   max %s", min,
                        fmt_percentile(view, region, 500), fmt_mean(costs, view->metric),
                        fmt_percentile(view, region, 990), max));
    unsigned columns =
        (unsigned)MIN(BAR_COLUMNS, TERMINAL_COLUMNS - 20 - strlen(min) - strlen(max));
    columns = MIN(columns, pp_bucket(costs->max) - pp_bucket(pp_figures_min(costs)) + 1);
    if (columns > 1)
        fprintf(view->out, "  %s |%s| %s  (log-log)\n", min, fmt_bars(summary, columns), max);
}

static uint64_t count_spins(const struct node *node)
{
    uint64_t count = g_str_equal(node->function, "[spinning]") ? node->calls : 0;
    FOR_EACH (const struct node, child, node->children)
        count += count_spins(child);
    return count;
}

static void print_late_start(const struct view *view, const struct region *region)
{
    const struct peak *late = notable_late_start(region);
    if (!late)
        return;
    g_autoptr(GPtrArray) rows = wait_rows(view->capture, late, false);
    bool is_brief =
        rows->len && g_str_has_prefix(rows->pdata[0], "waited") && !view->options->region;
    print_paragraph(view->out, "  late start   ",
                    fmt("iteration %" G_GUINT64_FORMAT ", after %s: %s", late->iteration,
                        fmt_value(late->values[0], "ns"),
                        is_brief ? (const char *)rows->pdata[0] : fmt_cause(view->capture, late)));
    if (view->options->region)
        print_wait_rows(view->out, "               ", view->capture, late, true);
}

static const char *fmt_time_on_cpu(const struct peak *peak)
{
    return fmt("%s on the CPU", fmt_value(peak_time_on_cpu(peak), "ns"));
}

static const char *fmt_keeping(const struct region *region, uint32_t metric)
{
    uint64_t over = region->summary.metrics[metric].over_budget;
    if (over)
        return fmt("EXCEEDED by %s", fmt_plural(over, "iteration"));
    if (budget_share(region, metric) < 0)
        return "applied to no iteration";
    return budgets_vary(region, metric)
               ? fmt("kept; the tightest took %.0f%%", 100 * budget_share(region, metric))
               : "kept";
}

static void print_facts(const struct view *view, const struct topic *topic)
{
    const struct region *region = topic->region;
    const struct summary *summary = &region->summary;
    for (uint32_t i = 0; i < view->capture->metric_count; i++) {
        if (region_has_budget(region, i))
            print_paragraph(view->out, "  ",
                            fmt("budget %s: %s", fmt_budget_of(view->capture, region, i),
                                fmt_keeping(region, i)));
    }
    if (summary->longest_interval)
        print_paragraph(view->out, "  ",
                        fmt("begin to begin: %slongest %s, before iteration %" G_GUINT64_FORMAT,
                            region->typical_interval
                                ? fmt("typical %s, ", fmt_value(region->typical_interval, "ns"))
                                : "",
                            fmt_value(summary->longest_interval, "ns"),
                            summary->longest_interval_iteration));
    print_late_start(view, region);
    if (summary->warmup.count)
        fprintf(view->out, "  set apart as warm-up: %s, worst %s\n",
                fmt_plural(summary->warmup.count, "iteration"),
                fmt_cost(view, summary->warmup.max));
    uint64_t spins = region->sites ? count_spins(region->sites) : 0;
    if (spins)
        fprintf(view->out, "  [spinning] in %s, whose length is not counted\n",
                fmt_plural(spins, "wait"));
    if (summary->cancelled)
        fprintf(view->out, "  cancelled: %s\n", fmt_plural(summary->cancelled, "iteration"));
    if (summary->open)
        fprintf(view->out, "  still open: %s\n", fmt_plural(summary->open, "iteration"));
    for (guint i = 0; i < MIN(waits_count(region->unfinished_waits),
                              view->options->region ? view->list_rows : 2);
         i++)
        print_paragraph(
            view->out, "    ",
            fmt("one that never ended %s", fmt_wait(waits_at(region->unfinished_waits, i))));
}

static void print_metrics(const struct view *view, const struct topic *topic)
{
    const struct region *region = topic->region;
    const struct peak *peak = topic->peak;
    if (view->capture->metric_count < 2 || !costs_of(region)->count)
        return;
    struct table *table = table_new("Lrrrr");
    table_row(table, "metric", "this peak", "min", "mean", "max");
    for (uint32_t i = 0; i < view->capture->metric_count; i++) {
        const char *metric = view->capture->metrics[i];
        const struct pp_figures *figures = &region->summary.metrics[i].figures;
        table_row(table, fmt_text(metric),
                  peak && peak->values[i] != PP_NO_VALUE ? fmt_value(peak->values[i], metric) : "",
                  fmt_value(pp_figures_min(figures), metric), fmt_mean(figures, metric),
                  fmt_value(figures->max, metric));
    }
    double ipc = peak ? peak_ipc(view->capture, peak) : 0;
    if (region_ipc(view->capture, region) > 0)
        table_row(table, "instructions per cycle", ipc > 0 ? fmt("%.2f", ipc) : "", "",
                  fmt("%.2f", region_ipc(view->capture, region)), "");
    fputc('\n', view->out);
    table_print(table, view->out, 2);
}

static void print_peaks(const struct view *view, const GPtrArray *peaks, const char *title)
{
    int ns = capture_metric(view->capture, "ns");
    bool has_cases = view->capture->case_count > 1;
    struct table *table = table_new("rrrrrLLrlT");
    table_row(table, title, "cost", "elapsed", "of budget", "iteration", "thread", "case", "pid",
              "cause", "tags");
    for (guint i = 0; i < MIN(peaks->len, view->list_rows); i++) {
        const struct peak *peak = peaks->pdata[i];
        table_row(table, fmt_count(i + 1), fmt_cost(view, peak->values[0]),
                  ns > 0 ? fmt_value(peak->values[ns], "ns") : "",
                  peak->has_budget ? fmt("%.0f%%", 100 * peak_budget_share(peak)) : "",
                  fmt("%" G_GUINT64_FORMAT, peak->iteration),
                  fmt_thread_name(peak->thread_name, peak->origin.rank),
                  has_cases ? fmt_text(peak->test_case) : "",
                  view->capture->processes > 1 && !has_cases
                      ? fmt("%" G_GUINT64_FORMAT, peak->origin.pid)
                      : "",
                  cause_name(peak->cause), fmt_tags(peak->tags));
    }
    fputc('\n', view->out);
    table_print(table, view->out, 2);
    print_rest(view, peaks->len);
}

static void add_figures(const struct view *view, struct table *table,
                        const struct pp_figures *figures, const char *name)
{
    table_row(table, fmt_count(figures->count), fmt_cost(view, pp_figures_min(figures)),
              fmt_mean(figures, view->metric), fmt_cost(view, figures->max), name);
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

static void print_cases(const struct view *view, const GArray *cases)
{
    struct table *table = figures_table(view, "case (--case shows one)");
    for (guint i = 0; i < MIN(cases->len, view->list_rows); i++) {
        const struct case_figures *each = &g_array_index(cases, struct case_figures, i);
        add_figures(view, table, &each->costs, *each->name ? fmt_text(each->name) : "(unknown)");
    }
    table_print(table, view->out, 2);
    print_rest(view, cases->len);
}

static void print_splits(const struct view *view, const struct topic *topic)
{
    const struct region *region = topic->region;
    if (region->cases)
        print_cases(view, region->cases);
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    FOR_EACH (struct thread, thread, region->threads)
        if (thread->summary.metrics[0].figures.count)
            g_ptr_array_add(threads, thread);
    if (threads->len > 1) {
        g_ptr_array_sort(threads, order_by_worst);
        struct table *table = figures_table(view, "thread");
        for (guint i = 0; i < MIN(threads->len, view->list_rows); i++) {
            const struct thread *thread = threads->pdata[i];
            add_figures(view, table, &thread->summary.metrics[0].figures,
                        fmt_thread_name(thread->name, thread->rank));
        }
        table_print(table, view->out, 2);
        print_rest(view, threads->len);
    }
    if (region->callers->len > 1) {
        struct table *table = figures_table(view, "entered from");
        for (guint i = 0; i < MIN(region->callers->len, view->list_rows); i++) {
            const struct caller *caller = region->callers->pdata[i];
            add_figures(view, table, &caller->figures,
                        caller->stack->count ? fmt_stack(caller->stack, 3) : "(other callers)");
        }
        table_print(table, view->out, 2);
        print_rest(view, region->callers->len);
    }
}

static void print_whole(const struct view *view, const struct region *region,
                        const struct peak *peak, const char *title)
{
    fputc('\n', view->out);
    print_answer(view, region, peak, title);
    struct topic topic = {region, peak, explain_peak(region, peak, WITH_INLINED), NULL, UINT_MAX};
    print_reason(view, &topic);
    print_tree(view, &topic);
    explanation_free(topic.explanation);
}

static void print_kept(const struct view *view, const struct topic *topic)
{
    const struct region *region = topic->region;
    const struct peak *shown = topic->peak;
    int ns = capture_metric(view->capture, "ns");
    const struct peak *slowest = NULL;
    guint explained = 0;
    FOR_EACH (const struct peak, peak, region->kept) {
        if (shown && order_peaks(&peak, &shown) == 0)
            continue;
        if (!peak->slowest &&
            (view->options->region ? view->list_rows : EXPLAINED_KEPT) > explained++)
            print_whole(view, region, peak, "kept:");
        if (peak->slowest && ns >= 0 && peak->values[ns] == region->summary.metrics[ns].figures.max)
            slowest = peak;
    }
    if (slowest)
        print_whole(view, region, slowest,
                    fmt("longest in time (%s):", fmt_value(slowest->values[ns], "ns")));
}

static struct topic choose_peak(const struct view *view, const struct region *region)
{
    const struct show_options *options = view->options;
    bool of_misses =
        options->miss ? region->misses->len > 0 : !options->peak && misses_rank_apart(region);
    const GPtrArray *list = of_misses ? region->misses : region->peaks;
    const char *noun = of_misses ? "miss" : "peak";
    guint asked = MAX(of_misses ? options->miss : options->peak, 1);
    guint rank = MIN(asked, list->len);
    if (options->miss && !of_misses)
        fputs("  (no iteration over its budget was kept)\n", view->out);
    if (rank && rank < asked)
        fprintf(view->out, "  (there is no %s %u; PEAKPROF_PEAKS keeps more)\n", noun, asked);
    const struct peak *peak = rank ? list->pdata[rank - 1] : NULL;
    return (struct topic){region, peak, peak ? explain_peak(region, peak, WITH_INLINED) : NULL,
                          rank > 1                    ? fmt("%s %u:", noun, rank)
                          : of_misses                 ? "worst miss"
                          : misses_rank_apart(region) ? "costliest"
                                                      : "worst",
                          0};
}

void print_title(FILE *out, const struct region *region, const char *remark)
{
    print_paragraph(out, "",
                    fmt("%s   %s   %s", fmt_within(region->name, 200),
                        fmt_plural(iterations_of(region), "iteration"), remark));
}

static void print_heading(const struct view *view, const struct topic *topic)
{
    const struct region *region = topic->region;
    print_title(view->out, region, fmt_region_metric(view->capture, region));
    if (topic->peak)
        print_answer(view, region, topic->peak, topic->title);
    else if (costs_of(region)->count)
        fprintf(view->out, "  worst %s\n", fmt_cost(view, costs_of(region)->max));
}

static void print_most_work(const struct view *view, const struct topic *topic)
{
    const struct peak *busiest = notable_busiest(topic->region, topic->peak);
    if (busiest && !view->options->region)
        print_paragraph(view->out, "  most work    ",
                        fmt("%s, at iteration %" G_GUINT64_FORMAT "%s%s", fmt_time_on_cpu(busiest),
                            busiest->iteration, busiest->tags.size ? ", " : "",
                            fmt_tags(busiest->tags)));
}

static void print_busiest(const struct view *view, const struct topic *topic)
{
    const struct peak *busiest = notable_busiest(topic->region, topic->peak);
    if (busiest && view->options->region)
        print_whole(view, topic->region, busiest, fmt("most work (%s):", fmt_time_on_cpu(busiest)));
}

static void list_misses(const struct view *view, const struct topic *topic)
{
    if (misses_rank_apart(topic->region))
        print_peaks(view, topic->region->misses, "miss");
}

static void list_peaks(const struct view *view, const struct topic *topic)
{
    if (topic->region->peaks->len > 1 || misses_rank_apart(topic->region))
        print_peaks(view, topic->region->peaks, "peak");
}

static void list_kept(const struct view *view, const struct topic *topic)
{
    if (topic->region->kept->len)
        print_peaks(view, topic->region->kept, "kept");
}

void print_region(const struct view *view, const struct region *region)
{
    /* Each with its rank, its least lines, and its rank for more. */
    static const struct section sections[] = {
        {print_heading, 0, 3, 5},
        {print_distribution, 6, 1, 14},
        {print_facts, 1, 2, 5},
        {print_most_work, 5, 0, 5},
        {print_reason, 2, 9, 4},
        {print_spikes, 7, 2, 10},
        {print_hazard_summary, 3, 0, 3},
        {print_tree, 8, 6, 11},
        {print_metrics, 13, 0, 13},
        {list_misses, 12, 0, 12},
        {list_peaks, 13, 0, 13},
        {print_splits, 15, 0, 15},
        {list_kept, 9, 0, 9},
        {print_kept, 16, 0, 16},
        {print_busiest, 17, 0, 17},
    };
    struct topic topic = choose_peak(view, region);
    print_sections(view, topic, sections, PP_COUNT(sections));
    explanation_free(topic.explanation);
    fputc('\n', view->out);
}
