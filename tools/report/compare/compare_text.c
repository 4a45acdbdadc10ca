/* SPDX-License-Identifier: MIT */
/* The comparison that people read: the verdict on the worst iteration, then what backs it. */
#include <math.h>

#include "compare_views.h"
#include "tools/report/view/budget_text.h"
#include "tools/report/view/drawing.h"
#include "tools/report/view/headline.h"
#include "tools/report/view/terminal.h"
#include "tools/report/view/verdict_text.h"
#include "tools/report/view/wait_text.h"

enum { DETAILED_REGIONS = 4, LIST_ROWS = 8, FULL_LIST_ROWS = 64, BAR_COLUMNS = 48 };

struct view {
    FILE *out;
    const struct comparison *comparison;
    const struct region_comparison *region;
    bool in_full;
};

static const struct real_peak *peak_at(const struct region_comparison *region, guint index)
{
    return &g_array_index(region->real_peaks, struct real_peak, index);
}

static struct judged_peak subject_at(const struct view *view, guint index)
{
    return judged_peak_new(view->comparison, view->region, peak_at(view->region, index));
}

static void print_extra_work(const struct view *view, const struct judged_peak *subject)
{
    const struct explanation *explanation = subject->explanation;
    const struct blame *blame = explanation->blame;
    const char *metric = view->comparison->deterministic->metrics[0];
    print_paragraph(
        view->out, "  path     ",
        fmt("%.0f%% of the extra work is in %s", 100 * explanation->share, fmt_path(explanation)));
    /* First-call cost is no line's to mend, and several lines take much room. */
    if (!blame || !blame_culprit(blame, 0)->line.file || explanation->first_call ||
        !(view->in_full || blame_is_concentrated(blame))) {
        print_paragraph(view->out, "           ", fmt_change(explanation, metric));
        return;
    }
    const char *reference = fmt_peak_reference(view->region->deterministic, subject->peak->twin);
    g_autoptr(GArray) rows =
        headline_rows(explanation, metric, "the extra work", fmt("in %s", reference));
    print_headline_rows(view->out, "           ", rows);
}

static void print_subject(const struct view *view, const struct judged_peak *subject)
{
    FILE *out = view->out;
    const struct real_peak *peak = subject->peak;
    print_paragraph(out, fmt("  %-9s", fmt("%s:", verdict_name(peak->verdict))),
                    fmt_verdict(subject));
    if (peak->real->tags.size)
        print_paragraph(out, "  tags     ", fmt_tags(peak->real->tags));
    if (work_is_of_note(subject))
        print_extra_work(view, subject);
    if (*fmt_verdict_cause(subject))
        print_paragraph(out, peak->verdict == VERDICT_CODE ? "  also     " : "  cause    ",
                        fmt_verdict_cause(subject));
    print_wait_rows(out, "           ", view->comparison->real, peak->real, false);
    const char *advice = fmt_verdict_advice(subject);
    if (advice)
        print_paragraph(out, "           ", advice);
}

static void print_agreement(const struct view *view)
{
    const struct region_comparison *region = view->region;
    const struct capture *deterministic = view->comparison->deterministic;
    const struct pp_figures *work = &region->deterministic->summary.metrics[0].figures;
    uint64_t usual_work = summary_percentile(&region->deterministic->summary, 500);
    const char *text = NULL;
    if (pp_figures_min(work) == work->max && work->count > 1) {
        text = "every iteration does the same work";
    } else if (work->count > 1 && pp_bucket(work->max) == pp_bucket(usual_work)) {
        text = "no iteration does notably more than the usual work";
    } else if (region->same_peak) {
        text = "the slowest iteration also does the most work";
    } else if (region->deterministic->peaks->len) {
        const struct peak *worst = region->deterministic->peaks->pdata[0];
        text = fmt("the most work is in another: iteration %" G_GUINT64_FORMAT " on %s, with %s",
                   worst->iteration, fmt_thread(deterministic, worst),
                   fmt_amount(worst->values[0], deterministic->metrics[0]));
    }
    if (text)
        print_paragraph(view->out, "  ", text);

    text = !region->from_logs ? region->mixed ? "no correlation without paired iterations"
                                              : "no correlation without PEAKPROF_LOG=N in both runs"
           : isnan(region->correlation)
               ? "no correlation, since one side never varies in the log"
               : fmt("correlation %.2f over the logged iterations", region->correlation);
    double ns = real_per_instruction(view->comparison, region, "ns");
    double cycles = real_per_instruction(view->comparison, region, "cycles");
    if (!isnan(ns))
        text = fmt("%s; on average %s ns%s for each instruction", text, fmt_number(ns),
                   isnan(cycles) ? "" : fmt(" and %s cycles", fmt_number(cycles)));
    print_paragraph(view->out, "  ", text);
}

static void add_distribution(struct table *table, const char *run, const char *metric,
                             const struct summary *summary)
{
    const struct pp_figures *costs = &summary->metrics[0].figures;
    table_row(table, run, fmt_value(pp_figures_min(costs), metric),
              fmt_value(summary_percentile(summary, 500), metric),
              fmt_value(round_to_count(pp_figures_mean(costs)), metric),
              fmt_value(summary_percentile(summary, 990), metric), fmt_value(costs->max, metric));
}

static const char *fmt_real_metric(const struct comparison *comparison)
{
    return capture_metric(comparison->real, "ns") == 0
               ? "time"
               : fmt_within(comparison->real->metrics[0], 20);
}

static void print_distributions(const struct view *view)
{
    const struct comparison *comparison = view->comparison;
    const char *metrics[] = {comparison->real->metrics[0], comparison->deterministic->metrics[0]};
    const char *names[] = {fmt_real_metric(comparison), fmt_within(metrics[1], 20)};
    const struct summary *summaries[] = {&view->region->real->summary,
                                         &view->region->deterministic->summary};
    struct table *table = table_new("Lrrrrr");
    table_row(table, "", "min", "median", "mean", "p99", "max");
    for (size_t i = 0; i < PP_COUNT(names); i++)
        add_distribution(table, names[i], metrics[i], summaries[i]);
    fputc('\n', view->out);
    table_print(table, view->out, 2);
    int width = (int)MAX(text_columns(names[0]), text_columns(names[1]));
    for (size_t i = 0; i < PP_COUNT(names); i++)
        fprintf(view->out, "  %-*s  |%s|%s\n", width, names[i], fmt_bars(summaries[i], BAR_COLUMNS),
                i ? "" : "  (min to max, log-log)");
}

static void add_peak(const struct view *view, struct table *table,
                     const struct judged_peak *subject)
{
    const struct real_peak *peak = subject->peak;
    const struct peak *real = peak->real;
    const char *thread = fmt_thread_name(real->thread_name, real->origin.rank);
    const char *bound = peak->paired ? "" : "≤";
    bool weighed = subject->weighing.real_ratio > 0 && work_is_weighed(peak);
    table_row(
        table, fmt("%" G_GUINT64_FORMAT, real->iteration),
        view->region->real->threads->len > 1 ? thread : "",
        subject->weighing.metric ? fmt_real_cost(subject)
                                 : fmt_value(real->values[0], view->comparison->real->metrics[0]),
        fmt_ratio(subject->weighing.real_ratio), fmt("%s%s", bound, fmt_count(peak->deterministic)),
        weighed ? fmt("%s%s", bound, fmt_ratio(subject->weighing.work_ratio)) : "",
        verdict_name(peak->verdict), fmt_verdict_reason(subject));
}

/* Each other kind of peak is told in full once. */
static void print_peaks(const struct view *view)
{
    guint count = view->region->real_peaks->len;
    guint listed = MIN(count, view->in_full ? FULL_LIST_ROWS : LIST_ROWS);
    g_autoptr(GHashTable) told = g_hash_table_new(g_str_hash, g_str_equal);
    struct table *table = table_new("rLrrrrlL");
    table_row(table, "iteration", "thread", fmt_real_metric(view->comparison), "of usual",
              fmt_within(view->comparison->deterministic->metrics[0], 20), "of usual", "verdict",
              "reason");
    for (guint i = 0; i < count; i++) {
        const struct peak *real = peak_at(view->region, i)->real;
        int ns = capture_metric(view->comparison->real, "ns");
        bool longest =
            ns > 0 && real->values[ns] == view->region->real->summary.metrics[ns].figures.max;
        if (i >= listed && !longest)
            continue;
        struct judged_peak subject = subject_at(view, i);
        const char *kind = fmt("%d %s", (int)subject.peak->verdict, fmt_verdict_reason(&subject));
        add_peak(view, table, &subject);
        if (g_hash_table_add(told, (void *)kind) || longest) {
            if (i)
                fputc('\n', view->out);
            print_subject(view, &subject);
        }
        explanation_free(subject.explanation);
    }
    fputc('\n', view->out);
    table_print(table, view->out, 2);
    if (listed < count)
        fprintf(view->out, "  of %s; %s\n", fmt_plural(count, "peak"),
                view->in_full ? "--format=json has all" : "--region shows more");
}

static const char *fmt_case(const struct view *view)
{
    return view->comparison->real->case_count > 1 ? fmt_within(view->region->real->test_case, 80)
                                                  : "";
}

static void print_region(const struct view *view)
{
    const struct region *real = view->region->real;
    print_paragraph(
        view->out, "",
        fmt("%s%s   %s   %s against %s", fmt_within(real->name, 200),
            *fmt_case(view) ? fmt(" in %s", fmt_case(view)) : "",
            fmt_plural(real->summary.metrics[0].figures.count, "iteration"),
            fmt_metric(view->comparison->real),
            fmt_region_metric(view->comparison->deterministic, view->region->deterministic)));
    if (view->region->real_peaks->len)
        print_peaks(view);
    print_distributions(view);
    if (region_is_in_doubt(view->region->deterministic))
        return;
    fputc('\n', view->out);
    print_agreement(view);
    fputc('\n', view->out);
}

static int order_by_worst(const void *first, const void *second)
{
    const struct region *a = (*(struct region_comparison *const *)first)->real;
    const struct region *b = (*(struct region_comparison *const *)second)->real;
    return ORDER(b->summary.metrics[0].figures.max, a->summary.metrics[0].figures.max);
}

static void print_overview(struct view view, const GPtrArray *regions)
{
    struct table *table = table_new("LLrrlL");
    table_row(table, "region", "case", "worst", "at", "verdict", "reason");
    FOR_EACH (const struct region_comparison, region, regions) {
        if (!region->real_peaks->len)
            continue;
        view.region = region;
        struct judged_peak subject = subject_at(&view, 0);
        table_row(table, fmt_text(region->real->name), fmt_case(&view), fmt_real_cost(&subject),
                  fmt("%" G_GUINT64_FORMAT, subject.peak->real->iteration),
                  verdict_name(subject.peak->verdict), fmt_verdict_reason(&subject));
        explanation_free(subject.explanation);
    }
    table_print(table, view.out, 0);
    fputc('\n', view.out);
}

void compare_text(FILE *out, const struct comparison *comparison, const char *only)
{
    struct view view = {out, comparison, NULL, only != NULL};
    g_autoptr(GPtrArray) regions = g_ptr_array_new();
    FOR_EACH (struct region_comparison, region, comparison->regions)
        if (!only || only == region->real->name)
            g_ptr_array_add(regions, region);
    g_ptr_array_sort(regions, order_by_worst);
    if (regions->len > 1)
        print_overview(view, regions);
    for (guint i = 0; i < MIN(regions->len, DETAILED_REGIONS); i++) {
        view.region = regions->pdata[i];
        print_region(&view);
    }
    if (regions->len > DETAILED_REGIONS)
        fprintf(out, "--region NAME%s shows any region in full; %u are left out here.\n",
                comparison->real->case_count > 1 ? " with --case NAME" : "",
                regions->len - DETAILED_REGIONS);
    print_paragraph(out, "",
                    fmt("%s (%s backend) against %s (%s backend)", fmt_text(comparison->real->path),
                        fmt_text(comparison->real->backend),
                        fmt_text(comparison->deterministic->path),
                        fmt_text(comparison->deterministic->backend)));
    print_warnings(out, comparison->warnings);
}
