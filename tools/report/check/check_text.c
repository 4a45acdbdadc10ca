/* SPDX-License-Identifier: MIT */
/* The view for a terminal. */
#include <stdlib.h>
#include <string.h>

#include "check_views.h"
#include "tools/report/gate/baseline.h"
#include "tools/report/model/cases.h"
#include "tools/report/view/budget_text.h"
#include "tools/report/view/drawing.h"
#include "tools/report/view/hazard_text.h"
#include "tools/report/view/headline.h"
#include "tools/report/view/terminal.h"
#include "tools/report/view/wait_text.h"

enum { DRAWN_FAILURES = 3, LISTED_HAZARDS = 12 };

static void print_reason(FILE *out, const struct check *check, const struct finding *finding)
{
    const struct capture *capture = check->capture;
    const struct explanation *explanation = finding->explanations[WITH_INLINED];
    const struct peak *peak = finding->peak;
    g_autoptr(GArray) rows =
        headline_rows(explanation, capture->metrics[0], fmt_reference(finding),
                      finding->test == TEST_GROWTH ? "before" : fmt("in %s", fmt_usual(finding)));
    print_headline_rows(out, "  ", rows);
    if (finding->hazards)
        print_hazards(out, finding->hazards, LISTED_HAZARDS);
    if (peak)
        print_paragraph(out, "  at     ", fmt_iteration(capture, peak));
    if (peak && peak->stack->count)
        print_paragraph(out, "  in     ", fmt_frame(&peak->stack->frames[0]));
    if (peak && peak->cause != CAUSE_NONE)
        print_paragraph(out, "  cause  ", fmt_cause(capture, peak));
    if (peak)
        print_wait_rows(out, "         ", capture, peak, false);
}

static void print_heading(FILE *out, const struct check *check, const struct finding *finding)
{
    const char *place = fmt_place(check, finding);
    print_paragraph(out, "", fmt("%s%s%s", place, *place ? ": " : "", fmt_finding(check, finding)));
}

static void print_failure(FILE *out, const struct check *check, const struct finding *finding)
{
    print_heading(out, check, finding);
    print_reason(out, check, finding);
    if (!finding->explanations[WITH_INLINED])
        return;
    fputc('\n', out);
    bool growth = finding->test == TEST_GROWTH;
    draw_contrast(out, finding->explanations[WITH_INLINED], check->capture->metrics[0],
                  !finding->peak ? "mean"
                  : growth       ? "now"
                                 : "peak",
                  growth ? "baseline" : "typical", TREE_ROWS);
}

static void print_gains(FILE *out, const struct check *check)
{
    if (!check->gains->len)
        return;
    print_paragraph(out, "", fmt_gains(check));
    fputc('\n', out);
}

static void print_footer(FILE *out, const struct check *check)
{
    const struct capture *baseline = check->rules->baseline;
    FOR_EACH (const struct finding, notice, check->notices) {
        print_paragraph(
            out, "",
            fmt("%s: new hazards, which `--forbid new` would fail:", fmt_place(check, notice)));
        print_hazards(out, notice->hazards, LISTED_HAZARDS);
        fputc('\n', out);
    }
    print_gains(out, check);
    const char *text = fmt("%s: %s, %s backend", fmt_text(check->capture->path),
                           fmt_metric(check->capture), fmt_text(check->capture->backend));
    if (baseline)
        text = fmt("%s; baseline %s, growth limit %s", text, fmt_text(baseline->path),
                   fmt_allowance(check->rules));
    print_paragraph(out, "", text);
    print_warnings(out, check->warnings);
}

/* The footer, if `finding` is NULL. */
static const char *fmt_lines(const struct check *check, const struct finding *finding)
{
    char *text = NULL;
    size_t size;
    FILE *memory = open_memstream(&text, &size);
    if (!memory)
        g_error("out of memory");
    if (finding)
        print_failure(memory, check, finding);
    else
        print_footer(memory, check);
    fclose(memory);
    const char *lines = fmt("%s", text);
    free(text);
    return lines;
}

const char *fmt_failure_lines(const struct check *check, const struct finding *finding)
{
    return fmt_lines(check, finding);
}

const char *fmt_footer_lines(const struct check *check)
{
    return fmt_lines(check, NULL);
}

void check_text(FILE *out, const struct check *check)
{
    fprintf(out, "%s\n\n", fmt_result(check));
    struct table *table = table_new("lLLlrrLr");
    table_row(table, "result", "case", "region", "check", "measured", "against", "unit", "change");
    guint drawn = 0;
    FOR_EACH (const struct finding, finding, check->findings) {
        struct finding_cells cells = fmt_cells(finding);
        if (has_row(check, finding))
            table_row(table, cells.outcome, fmt_case(check, finding),
                      finding->region ? fmt_text(finding->region) : "", cells.test, cells.value,
                      cells.reference, cells.metric, cells.change);
        if (finding->outcome != OUTCOME_FAILED)
            continue;
        if (!finding->explanations[WITH_INLINED] || drawn++ < DRAWN_FAILURES) {
            print_failure(out, check, finding);
        } else {
            print_heading(out, check, finding);
            print_reason(out, check, finding);
        }
        fputc('\n', out);
    }
    table_print(table, out, 0);
    if (*fmt_rowless(check))
        fprintf(out, "%s\n", fmt_rowless(check));
    fputc('\n', out);
    print_footer(out, check);
}
