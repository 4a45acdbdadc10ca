/* SPDX-License-Identifier: MIT */
/* One iteration in the text report: what it cost, and why. */
#include <string.h>

#include "sections.h"
#include "tools/report/analysis/focus.h"
#include "tools/report/analysis/spikes.h"
#include "tools/report/model/order.h"
#include "tools/report/symbols/resolver.h"
#include "tools/report/util/short_name.h"
#include "tools/report/view/budget_text.h"
#include "tools/report/view/drawing.h"
#include "tools/report/view/hazard_text.h"
#include "tools/report/view/headline.h"
#include "tools/report/view/wait_text.h"

enum { STACK_FRAMES = 10, OTHER_SPIKES = 3, COSTLIEST_PARTS = 3 };

const char *fmt_stack(const struct stack *stack, size_t limit)
{
    size_t count = 0;
    while (count < stack->count) {
        const struct frame *frame = &stack->frames[count];
        if (count && is_start_up_code(frame))
            break;
        count++;
        if (strcmp(frame->function, "main") == 0)
            break;
    }
    const char *text = "";
    for (size_t i = 0; i < MIN(count, limit); i++)
        text = fmt("%s%s%s", text, i ? " < " : "", fmt_frame(&stack->frames[i]));
    return count > limit ? fmt("%s < (%zu more)", text, count - limit) : text;
}

void print_answer(const struct view *view, const struct region *region, const struct peak *peak,
                  const char *title)
{
    uint64_t median = summary_percentile(&region->summary, 500);
    const char *text = fmt("%s %s", title, fmt_cost(view, peak->values[0]));
    if (peak_is_miss(peak) && misses_rank_apart(region))
        text = fmt("%s %s = %s", title,
                   fmt_value(peak->values[peak->budget_metric],
                             view->capture->metrics[peak->budget_metric]),
                   fmt_against_budget(view->capture, peak));
    else if (median && costs_of(region)->count > 1)
        text =
            fmt("%s = %sx the median", text, fmt_number((double)peak->values[0] / (double)median));
    print_paragraph(view->out, "  ", fmt("%s, at %s", text, fmt_iteration(view->capture, peak)));
}

/* Its warning says what to do. */
static bool has_lost_file(const struct capture *capture, const struct module *module)
{
    FOR_EACH (const struct warning, warning, capture->stored_warnings)
        if (warning->code == PP_WARNING_MISSING_BINARY && strstr(warning->text, module->path))
            return true;
    return false;
}

static void print_headline(const struct view *view, const struct region *region,
                           const struct peak *peak, const struct explanation *explanation)
{
    g_autoptr(GArray) rows = headline_rows(explanation, view->metric, "the excess",
                                           fmt("in %s", fmt_peak_reference(region, peak)));
    print_headline_rows(view->out, "  ", rows);
    if (*fmt_too_few_samples(peak, explanation))
        print_paragraph(view->out, "  ", fmt_too_few_samples(peak, explanation));
    const struct culprit *culprit =
        explanation->blame ? blame_culprit(explanation->blame, 0) : NULL;
    if (!culprit || culprit->line.file || !culprit->is_own || !culprit->place->module ||
        is_folded(culprit->place->function) || has_lost_file(view->capture, culprit->place->module))
        return;
    *view->advice_on_lines = location_frames(culprit->place)->frames[0].file
                                 ? peak->lines
                                       ? "The compiler gave the costliest code no line, as when it "
                                         "merges two calls; with -O1 it keeps them apart."
                                       : "To get lines, run without PEAKPROF_LINES=0."
                                 : "To get lines, build with -g, and keep the debug information.";
}

/* The default report has room only for the one that matters. */
static void print_parts(const struct view *view, const struct region *region,
                        const struct peak *peak)
{
    const struct nested *slow = slow_part(view->capture, region, peak);
    if (slow)
        print_paragraph(view->out, "  slow in      ", fmt_part(view->capture, region, peak, slow));
    guint count = peak->parts ? peak->parts->len : 0;
    guint rows = view->options->region ? view->list_rows : slow ? 0 : COSTLIEST_PARTS;
    guint others = 0;
    for (guint i = 0; i < count; i++) {
        const struct nested *part = &g_array_index(peak->parts, struct nested, i);
        if (part != slow && others++ < rows)
            print_paragraph(view->out,
                            others > 1 ? "               "
                            : slow     ? "  other parts  "
                                       : "  parts        ",
                            fmt_part(view->capture, region, peak, part));
    }
    uint64_t rest = (uint64_t)others - MIN(others, rows) + peak->omitted_parts;
    if (rows && rest)
        fprintf(view->out, "               and %s\n", fmt_plural(rest, "cheaper part"));
}

/* As many frames as fit. */
static const char *fmt_short_stack(const struct stack *stack, size_t columns)
{
    size_t limit = STACK_FRAMES;
    while (limit > 1 && text_columns(fmt_stack(stack, limit)) > columns)
        limit--;
    return fmt_stack(stack, limit);
}

void print_reason(const struct view *view, const struct topic *topic)
{
    const struct region *region = topic->region;
    const struct peak *peak = topic->peak;
    const struct explanation *explanation = topic->explanation;
    FILE *out = view->out;
    if (!peak)
        return;
    fputc('\n', out);
    if (peak->visit_count)
        print_paragraph(out, "  job          ", fmt_job(view->capture, peak));
    print_parts(view, region, peak);
    if (peak->cause != CAUSE_NONE)
        print_paragraph(out, "  cause        ", fmt_cause(view->capture, peak));
    if (peak->cause == CAUSE_WORK && peak_ipc(view->capture, peak) <= 0)
        print_paragraph(
            out, "               ",
            "(with no counters, \"work\" means only that the time was spent on the CPU)");
    print_wait_rows(out, "  ", view->capture, peak, view->options->region != NULL);
    if (explanation && !waits_give_answer(peak))
        print_headline(view, region, peak, explanation);
    const char *lead = "  called from  ";
    if (peak->stack->count)
        print_paragraph(
            out, lead,
            view->options->region
                ? fmt_stack(peak->stack, STACK_FRAMES)
                : fmt_short_stack(peak->stack, (TERMINAL_COLUMNS - strlen(lead)) * 3 / 2));
    if (peak->dump)
        print_paragraph(out, "  dump         ", fmt_text(peak->dump));
}

void print_spikes(const struct view *view, const struct topic *topic)
{
    const struct region *region = topic->region;
    const struct peak *shown = topic->peak;
    /* Where sizes vary, the outliers are only the large iterations. */
    if (!shown || miss_has_own_size(region, shown))
        return;
    g_autoptr(GPtrArray) spikes = region_spikes(region);
    guint rows = view->options->region ? view->list_rows : OTHER_SPIKES;
    guint others = 0;
    uint64_t unlisted = unsorted_outliers(region, spikes);
    FOR_EACH (const struct spike, spike, spikes) {
        if (order_peaks(&spike->worst, &shown) == 0) {
            if (spike->count > 1)
                print_paragraph(view->out, "  this kind    ",
                                fmt("%s%s", unlisted ? "at least " : "",
                                    fmt_plural(spike->count, "iteration")));
        } else if (others++ < rows) {
            print_paragraph(view->out, others == 1 ? "  other spikes " : "               ",
                            fmt("%s at iteration %" G_GUINT64_FORMAT " (%s): %s",
                                fmt_cost(view, spike->worst->values[0]), spike->worst->iteration,
                                spike->count == 1 ? "once" : fmt_plural(spike->count, "time"),
                                fmt_spike(region, spike)));
        }
    }
    if (others > rows)
        fprintf(view->out, "               and %s\n", fmt_plural(others - rows, "more kind"));
    if (others && unlisted)
        fprintf(view->out, "               and %s of no known kind\n",
                fmt_plural(unlisted, "outlier"));
}

void print_hazard_summary(const struct view *view, const struct topic *topic)
{
    const char *lead = "  hazards      ";
    const char *summary =
        fmt_hazard_summary(view->capture, topic->region, TERMINAL_COLUMNS - strlen(lead));
    if (summary[0])
        print_paragraph(view->out, lead, summary);
}

static void print_contrast(const struct view *view, const struct topic *topic,
                           const struct explanation *explanation)
{
    bool has_own_size = miss_has_own_size(topic->region, topic->peak);
    bool has_reference = explanation->root->reference.total > 0;
    fputc('\n', view->out);
    if (view->options->focus)
        print_paragraph(view->out, "  ",
                        fmt("Only the paths through %s:", fmt_text(view->options->focus)));
    if (explanation->sampled)
        fprintf(view->out, "  Sampled: an estimate from %s%s.\n",
                fmt_plural(explanation->samples, "sample"),
                g_str_equal(view->metric, "ns") ? "" : ", of time on the CPU only");
    if (has_reference)
        fprintf(view->out, "  What ran, beside %s:\n",
                has_own_size ? fmt_peak_reference(topic->region, topic->peak)
                             : "the typical iteration");
    guint headings = 2U + explanation->sampled + has_reference;
    draw_contrast(view->out, explanation, view->metric,
                  !topic->title  ? "this one"
                  : has_own_size ? "miss"
                                 : "peak",
                  "typical", topic->room - MIN(topic->room, headings));
}

void print_tree(const struct view *view, const struct topic *topic)
{
    const struct peak *peak = topic->peak;
    const char *focus = view->options->focus;
    struct explanation *focused =
        focus && topic->explanation ? explain_peak(topic->region, peak, WITH_INLINED) : NULL;
    const struct explanation *explanation = !focus ? topic->explanation
                                            : focused && focus_explanation(focused, focus) ? focused
                                                                                           : NULL;
    if (!explanation && peak && focus)
        print_paragraph(view->out, "  ",
                        fmt("This iteration has no path through %s.", fmt_text(focus)));
    if (explanation)
        print_contrast(view, topic, explanation);
    explanation_free(focused);
}
