/* SPDX-License-Identifier: MIT */
/* One iteration in the text report: what it cost, and why. */
#include <string.h>

#include "text_view.h"
#include "tools/report/view/drawing.h"

enum { STACK_FRAMES = 10 };

const char *fmt_stack(const struct stack *stack, size_t limit)
{
    size_t count = 0;
    while (count < stack->count) {
        const char *function = stack->frames[count].function;
        if (count &&
            (strcmp(function, "start_thread") == 0 || g_str_has_prefix(function, "__libc_start_")))
            break;
        count++;
        if (strcmp(function, "main") == 0)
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
    if (median && costs_of(region)->count > 1)
        text =
            fmt("%s = %sx the median", text, fmt_number((double)peak->values[0] / (double)median));
    print_paragraph(view->out, "  ",
                    fmt("%s, at iteration %" G_GUINT64_FORMAT " on %s%s%s", text, peak->iteration,
                        fmt_thread(view->capture, peak), peak->tags.size ? ", " : "",
                        fmt_tags(peak->tags)));
}

static void print_headline(const struct view *view, const struct explanation *explanation)
{
    FILE *out = view->out;
    print_paragraph(out, fmt("  %.0f%% of the excess is in  ", 100 * explanation->share),
                    fmt_path(explanation));
    print_paragraph(out, "  ",
                    fmt("%s%s", fmt_change(explanation, view->metric),
                        explanation->change == CHANGE_NEW ? "" : " in a typical iteration"));
    if (explanation->first_call)
        print_paragraph(out, "  ",
                        "This is first-call cost (lazy binding, a first allocation). "
                        "PEAKPROF_WARMUP=1 sets the first iteration apart.");
    else if (is_offset(explanation->changed->function))
        print_paragraph(out, "  ",
                        "(an offset stands for a function with no symbol; a stripped library's "
                        "debug package names it)");
}

static void print_reason(const struct view *view, const struct peak *peak,
                         const struct explanation *explanation)
{
    FILE *out = view->out;
    if (peak->cause != CAUSE_NONE)
        print_paragraph(out, "  cause        ", fmt_cause(view->capture, peak));
    if (peak->cause == CAUSE_WORK && peak_ipc(view->capture, peak) <= 0)
        print_paragraph(
            out, "               ",
            "(with no counters, \"work\" means only that the time was spent on the CPU)");
    if (explanation && explanation->change != CHANGE_NONE)
        print_headline(view, explanation);
    if (peak->stack->count)
        print_paragraph(out, "  called from  ", fmt_stack(peak->stack, STACK_FRAMES));
    if (peak->dump)
        print_paragraph(out, "  dump         ", fmt_text(peak->dump));
}

static void print_tree(const struct view *view, const struct peak *peak,
                       const struct explanation *explanation, const char *title)
{
    if (!explanation) {
        if (view->options->focus)
            print_paragraph(
                view->out, "  ",
                fmt("This iteration has no path through %s.", fmt_text(view->options->focus)));
        return;
    }
    fputc('\n', view->out);
    if (view->options->focus)
        print_paragraph(view->out, "  ",
                        fmt("Only the paths through %s:", fmt_text(view->options->focus)));
    if (explanation->sampled)
        fprintf(view->out, "  Sampled: an estimate from %s, of time on the CPU only.\n",
                fmt_plural(peak->tree->samples, "sample"));
    if (explanation->root->reference.total > 0)
        fputs("  What ran, beside the typical iteration (the mean of the others):\n", view->out);
    draw_contrast(view->out, explanation, view->metric, title, "typical");
}

void print_account(const struct view *view, const struct region *region, const struct peak *peak,
                   const char *column)
{
    struct explanation *explanation = explain_peak(region, peak);
    print_reason(view, peak, explanation);
    print_tree(view, peak, explanation, column);
    explanation_free(explanation);
}
