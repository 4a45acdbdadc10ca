/* SPDX-License-Identifier: MIT */
/* The report that people read: which regions to show, and where the figures came from. */
#include <stdlib.h>
#include <string.h>

#include "sections.h"
#include "tools/report/analysis/ranking.h"
#include "tools/report/view/hazard_text.h"
#include "tools/report/view/wait_text.h"

enum { DETAILED_REGIONS = 3, LIST_ROWS = 8, FULL_LIST_ROWS = 64, CANDIDATE_ROWS = 15 };
/* By default, a region and the lines that end the report fit a small terminal. */
enum { SCREEN_LINES = 25 };

static void print_overview(const struct view *view, const GPtrArray *regions)
{
    print_paragraph(view->out, "",
                    fmt("%s   %s", fmt_plural(regions->len, "region"), fmt_metric(view->capture)));
    struct table *table = table_new("Lrrrrrl");
    table_row(table, "region", "iterations", "median", "worst", "at iteration", "of budget",
              "cause");
    FOR_EACH (const struct region, region, regions) {
        const struct peak *peak = region_worst(region);
        bool ran = costs_of(region)->count;
        double share = tightest_budget_share(region);
        table_row(table, fmt_text(region->name), fmt_count(costs_of(region)->count),
                  ran ? fmt_percentile(view, region, 500) : "-",
                  ran ? fmt_cost(view, peak ? peak->values[0] : costs_of(region)->max) : "-",
                  peak ? fmt("%" G_GUINT64_FORMAT, peak->iteration) : "",
                  share >= 0 ? fmt("%.0f%%", 100 * share) : "",
                  peak ? cause_name(peak->cause) : "");
    }
    table_print(table, view->out, 2);
    fputc('\n', view->out);
}

static void print_regions(const struct view *view)
{
    g_autoptr(GPtrArray) regions = ranked_regions(view->capture);
    if (regions->len > 1)
        print_overview(view, regions);
    /* One more in full is better than a line that says so. */
    guint detailed = regions->len <= DETAILED_REGIONS + 1 ? regions->len : DETAILED_REGIONS;
    for (guint i = 0; i < detailed; i++)
        print_region(view, regions->pdata[i]);
    if (detailed < regions->len)
        fprintf(view->out, "--region NAME shows any of the other %s.\n",
                fmt_plural(regions->len - detailed, "region"));
}

/* The outermost of its chain that has a name. */
static const char *name_to_suggest(const struct capture *capture, const struct candidate *head)
{
    const struct candidate *best = head;
    FOR_EACH (const struct candidate, each, capture->candidates)
        if (each->within == head->function && !is_offset(each->function) &&
            (is_offset(best->function) || each->per_call.max > best->per_call.max))
            best = each;
    return best->function;
}

/* For a line to copy. */
static const char *fmt_word(const char *raw)
{
    g_autofree char *quoted = g_shell_quote(fmt_text(raw));
    return strpbrk(fmt_text(raw), " !\"#$&'()*;<>?[\\]`{|}~") ? fmt("%s", quoted) : fmt_text(raw);
}

/* For the first function whose name is short enough for a line to copy. */
static void print_suggestion(const struct view *view)
{
    FOR_EACH (const struct candidate, candidate, view->capture->candidates) {
        const char *name = name_to_suggest(view->capture, candidate);
        if (strlen(name) > TERMINAL_COLUMNS)
            continue;
        const char *line = fmt("Try: peakprof-run --function %s -- PROGRAM", fmt_word(name));
        if (text_columns(line) <= TERMINAL_COLUMNS) {
            fprintf(view->out, "\n%s\n", line);
            return;
        }
    }
}

static void print_candidates(const struct view *view)
{
    const GPtrArray *candidates = view->capture->candidates;
    print_paragraph(view->out, "",
                    fmt("No region was measured. These functions' worst calls stand furthest above "
                        "their others, in %s:",
                        fmt_metric(view->capture)));
    struct table *table = table_new("rrrrL");
    table_row(table, "worst call", "others' mean", "calls", "worst is", "function");
    for (guint i = 0; i < MIN(candidates->len, CANDIDATE_ROWS); i++) {
        const struct candidate *candidate = candidates->pdata[i];
        if (candidate->within)
            break;
        const struct pp_figures *calls = &candidate->per_call;
        const char *inner = candidate_innermost(view->capture, candidate);
        const char *name = fmt_function(candidate->function, FUNCTION_COLUMNS);
        const char *chain =
            inner ? fmt("%s > %s", name, fmt_function(inner, FUNCTION_COLUMNS)) : name;
        table_row(table, fmt_cost(view, calls->max),
                  fmt_cost(view, round_to_count(mean_of_others(calls, calls->max))),
                  fmt_count(calls->count),
                  fmt("%s%s#%" G_GUINT64_FORMAT, candidate_phase(candidate),
                      candidate->phase == PP_PHASE_RUNNING ? "" : " ", candidate->worst_call),
                  text_columns(chain) <= FUNCTION_COLUMNS ? chain : name);
    }
    fputc('\n', view->out);
    table_print(table, view->out, 2);
    print_suggestion(view);
    fputc('\n', view->out);
}

static void print_source(const struct view *view)
{
    const struct capture *capture = view->capture;
    const char *text = fmt("%s: %s, %s backend", fmt_text(capture->path),
                           fmt_text(capture->program), fmt_text(capture->backend));
    if (capture->abilities & PP_FOREIGN_TOOL)
        text = fmt("%s under %s", text, fmt_text(capture->counter));
    if (capture->model[0])
        text = fmt("%s, model %s", text, fmt_text(capture->model));
    if (capture->whose_work > PP_WORK_AUTO)
        text = fmt("%s, PEAKPROF_THREADS=%s", text, whose_work_name(capture));
    if (capture->processes > 1)
        text = fmt("%s, %s processes", text, fmt_count(capture->processes));
    if (capture->read_costs[0])
        text = fmt("%s; measuring costs %s, taken out of each iteration", text,
                   fmt_amount(capture->read_costs[0], view->metric));
    print_paragraph(view->out, "", text);
}

static bool has_hazards(const struct view *view)
{
    FOR_EACH (const struct region, region, view->capture->regions)
        if (region->hazards->len && (!view->options->region || view->options->region == region))
            return true;
    return false;
}

void show_hazards(FILE *out, const struct capture *capture, const struct show_options *options)
{
    FOR_EACH (const struct region, region, capture->regions) {
        if (options->region && options->region != region)
            continue;
        print_title(out, region, region->hazards->len ? "hazards, by line" : "no hazards");
        print_hazards(out, region->hazards, UINT_MAX);
        if (region->warmup_hazards->len)
            fputs("\nin the warm-up, which no check counts:\n", out);
        print_hazards(out, region->warmup_hazards, UINT_MAX);
        fputc('\n', out);
    }
    if (fmt_unseen_hazards(capture, true)[0])
        print_paragraph(out, "",
                        fmt("%s: %s.", fmt_text(capture->path), fmt_unseen_hazards(capture, true)));
    print_warnings(out, capture->warnings);
}

static void print_next_command(const struct view *view)
{
    const struct capture *capture = view->capture;
    g_autoptr(GPtrArray) regions = ranked_regions(capture);
    if (view->options->region ? !has_hazards(view) : !regions->len)
        return;
    const char *lead = view->options->region ? "The hazards by line: peakprof-report --hazards"
                                             : "More: peakprof-report --region";
    const char *name = view->options->region
                           ? ""
                           : fmt(" %s", fmt_word(((struct region *)regions->pdata[0])->name));
    const char *line = fmt("%s%s %s", lead, name, fmt_word(capture->path));
    if (text_columns(line) > TERMINAL_COLUMNS)
        line = fmt("%s%s FILE", lead, text_columns(name) > TERMINAL_COLUMNS / 2 ? " NAME" : name);
    fprintf(view->out, "%s\n", line);
}

static void print_footer(const struct view *view, const struct topic *unused)
{
    (void)unused;
    const struct capture *capture = view->capture;
    if (capture->regions->len && !capture_is_deterministic(capture) && !capture->sample_hz)
        print_paragraph(view->out, "",
                        "To see what ran inside a peak, use PEAKPROF_BACKEND=valgrind, or set "
                        "PEAKPROF_SAMPLE_HZ.");
    if (advice_on_waits(capture))
        print_paragraph(view->out, "", advice_on_waits(capture));
    if (*view->advice_on_lines)
        print_paragraph(view->out, "", *view->advice_on_lines);
    print_source(view);
}

static guint lines_for_a_region(const struct view *view)
{
    enum { BLANK_AND_COMMAND = 2, LEAST = 18 };
    if (view->options->region || view->options->focus)
        return UINT_MAX;
    char *footer = section_text(view, NULL, print_footer);
    guint lines = count_lines(footer) + BLANK_AND_COMMAND;
    free(footer);
    return SCREEN_LINES - MIN(lines, SCREEN_LINES - LEAST);
}

void show_text(FILE *out, const struct capture *capture, const struct show_options *options)
{
    const char *advice_on_lines = NULL;
    struct view view = {out,
                        capture,
                        options,
                        capture->metrics[0],
                        options->region ? FULL_LIST_ROWS : LIST_ROWS,
                        &advice_on_lines,
                        0};
    view.region_lines = lines_for_a_region(&view);
    if (capture->state != RUN_COMPLETE)
        fputs("This capture is incomplete: see the warnings at the end.\n\n", out);
    if (options->region)
        print_region(&view, options->region);
    else
        print_regions(&view);
    if (capture->regions->len == 0 && capture->candidates->len)
        print_candidates(&view);
    else if (capture->regions->len == 0 && capture->state == RUN_DAMAGED)
        fputs("What is sound in this file holds no region.\n\n", out);
    else if (capture->regions->len == 0)
        fputs("No region was measured. Mark one with PEAKPROF_BEGIN and PEAKPROF_END, or name a "
              "function with\n`peakprof-run --function NAME`.\n\n",
              out);
    print_footer(&view, NULL);
    print_warnings(out, capture->warnings);
    print_next_command(&view);
}
