/* SPDX-License-Identifier: MIT */
#include "annotate.h"

#include <string.h>

#include "text_view.h"
#include "tools/report/symbols/sources.h"
#include "tools/report/view/source_text.h"

enum { MOST_LINES = 200, PEAK = 0, TYPICAL, RUNS, NUMBER, COLUMNS };
static const double WORTH_MARKING = 0.05;

struct listing {
    FILE *out;
    const char *metric;
    const char *estimate; /* what stands before a cost */
    bool has_runs;
    bool has_typical;
    GHashTable *shown; /* struct annotated_line */
    GArray *rows;
};

struct row {
    const char *cells[COLUMNS];
    const char *text; /* NULL where lines are left out */
    bool is_marked;
};

struct weighed {
    const struct annotated_line *line;
    double weight;
};

static int order_by_weight(const void *first, const void *second)
{
    return ORDER(((const struct weighed *)second)->weight, ((const struct weighed *)first)->weight);
}

/* By their share of the excess, and then of the peak. Returns how many are left out. */
static guint choose_lines(GHashTable *shown, const GPtrArray *files, double cost, bool all)
{
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(struct weighed));
    guint count = 0;
    FOR_EACH (const struct annotated_file, file, files) {
        count += file->lines->len;
        if (!all && !file->is_own)
            continue;
        FOR_EACH (const struct annotated_line, line, file->lines) {
            double part = (line->subject.own + line->subject.called) / MAX(cost, 1);
            g_array_append_vals(lines, &(struct weighed){line, line->share + part}, 1);
        }
    }
    g_array_sort(lines, order_by_weight);
    for (guint i = 0; i < lines->len && (all || i < MOST_LINES); i++)
        g_hash_table_add(shown, (void *)g_array_index(lines, struct weighed, i).line);
    return count - g_hash_table_size(shown);
}

static const char *fmt_figure(const struct listing *listing, double cost)
{
    if (cost <= 0)
        return ".";
    return fmt("%s%s", listing->estimate,
               strcmp(listing->metric, "ns") == 0 ? fmt_value(round_to_count(cost), "ns")
                                                  : fmt_number(cost));
}

static void add_row(struct listing *listing, struct row row)
{
    if (!listing->has_typical)
        row.cells[TYPICAL] = NULL;
    if (!listing->has_runs)
        row.cells[RUNS] = NULL;
    g_array_append_val(listing->rows, row);
}

/* `line` is NULL if it did not run. */
static void add_line(struct listing *listing, uint64_t number, const GPtrArray *text,
                     const struct annotated_line *line)
{
    struct row row = {.cells[NUMBER] = fmt("%" G_GUINT64_FORMAT, number), .text = ""};
    if (text && number <= text->len)
        row.text = fmt_source_line(text->pdata[number - 1]);
    else if (line)
        row.text = fmt("(in %s)", fmt_function(line->functions->pdata[0], FUNCTION_COLUMNS));
    if (line) {
        row.cells[PEAK] = fmt_figure(listing, line->subject.own);
        row.cells[TYPICAL] = fmt_figure(listing, line->reference.own);
        row.cells[RUNS] = line->subject.runs > 0 ? fmt_number(line->subject.runs) : ".";
        row.is_marked = line->share >= WORTH_MARKING;
    }
    add_row(listing, row);
    if (line && line->callee)
        add_row(listing,
                (struct row){{fmt_figure(listing, line->subject.called),
                              fmt_figure(listing, line->reference.called)},
                             fmt("%*s-> %s", (int)strspn(row.text, " "), "", fmt_callees_of(line)),
                             row.is_marked});
}

/* Context that ran has its costs too, so a blank always means that a line did not. */
static void add_lines(struct listing *listing, const struct annotated_file *file,
                      const GPtrArray *text)
{
    uint64_t done = 0;
    guint next = 0; /* the first of the file's lines after `done` */
    FOR_EACH (const struct annotated_line, line, file->lines) {
        if (!g_hash_table_contains(listing->shown, line))
            continue;
        bool has_text = text && line->number <= text->len;
        uint64_t first = has_text ? less(line->number, CONTEXT_LINES) : line->number;
        uint64_t last = has_text ? MIN(line->number + CONTEXT_LINES, text->len) : line->number;
        /* A gap of one line takes no less room than the line. */
        if (first <= done + 1 + has_text)
            first = done + 1;
        else if (done && text)
            add_row(listing, (struct row){0});
        for (uint64_t number = first; number <= last && number > done; done = number++) {
            const struct annotated_line *ran = NULL;
            while (next < file->lines->len && (ran = file->lines->pdata[next])->number < number)
                next++;
            add_line(listing, number, text, ran && ran->number == number ? ran : NULL);
        }
    }
}

static void print_rows(FILE *out, const GArray *rows)
{
    size_t widths[COLUMNS] = {0};
    const struct row *all = (const struct row *)rows->data;
    for (guint i = 0; i < rows->len; i++)
        for (size_t k = 0; k < COLUMNS; k++)
            widths[k] = MAX(widths[k], all[i].cells[k] ? strlen(all[i].cells[k]) + 2 : 0);
    for (guint i = 0; i < rows->len; i++) {
        fputc(all[i].is_marked ? '>' : ' ', out);
        for (size_t k = 0; k < COLUMNS; k++)
            fprintf(out, "%*s", (int)widths[k], all[i].cells[k] ? all[i].cells[k] : "");
        if (all[i].text)
            fprintf(out, " |%s%s\n", *all[i].text ? " " : "", all[i].text);
        else
            fputs(" :\n", out);
    }
}

static void print_file(struct listing *listing, const struct annotated_file *file)
{
    bool has_shown = false;
    FOR_EACH (const struct annotated_line, line, file->lines)
        has_shown |= g_hash_table_contains(listing->shown, line);
    if (!has_shown)
        return;
    const struct source *source = source_find(file->path, file->place);
    fprintf(listing->out, "\n%s", fmt_within(file->path, 300));
    if (file->share >= 0.005)
        fprintf(listing->out, "   %s%.0f%% of the excess", listing->estimate, 100 * file->share);
    fputc('\n', listing->out);
    if (source->problem)
        print_paragraph(listing->out, "  ", fmt("This file %s.", source->problem));
    g_array_set_size(listing->rows, 0);
    add_row(listing, (struct row){{"peak", "typical", "runs", "line"}, "", false});
    add_lines(listing, file, source->lines);
    print_rows(listing->out, listing->rows);
}

static void print_legend(const struct listing *listing, const struct peak *peak, uint64_t samples)
{
    if (samples)
        print_paragraph(listing->out, "  ",
                        fmt("Sampled: each cost is an estimate (~) from %s, of time on the CPU "
                            "only.%s",
                            fmt_plural(samples, "sample"),
                            peak->mostly_away ? " This iteration was mostly off the CPU." : ""));
    print_paragraph(listing->out, "  ",
                    "Beside a line is its own cost, and at \"->\" that of all it calls or inlines. "
                    "\">\" marks a line with 5% or more of the excess.");
}

static void print_rest(FILE *out, const struct peak *peak, guint left_out)
{
    uint64_t all = 0;
    uint64_t lineless = 0;
    FOR_EACH_VALUE (const struct line_cost, line, peak->lines) {
        all += line->cost;
        lineless += line->frames->frames[0].file ? 0 : line->cost;
    }
    fputc('\n', out);
    if (left_out)
        print_paragraph(out, "",
                        fmt("Left out: %s that ran, in libraries or with little cost; --all lists "
                            "them.",
                            fmt_plural(left_out, "line")));
    if (lineless > all / 100)
        print_paragraph(out, "",
                        fmt("%.0f%% of the cost is in code with no line information; building "
                            "that with -g gives it lines.",
                            100 * (double)lineless / (double)all));
}

void print_annotated(FILE *out, const struct capture *capture, const struct region *region,
                     const struct peak *peak, bool all)
{
    struct view view = {.out = out, .capture = capture, .metric = capture->metrics[0]};
    print_title(out, region, fmt_region_metric(capture, region));
    print_answer(&view, region, peak,
                 !misses_rank_apart(region)
                     ? (peak->values[0] == costs_of(region)->max ? "worst" : "cost")
                 : peak == region_worst(region) ? "worst miss"
                                                : "cost");
    g_autoptr(GPtrArray) files = annotate_peak(region, peak);
    const struct annotated_file *first = files->len ? files->pdata[0] : NULL;
    if (!first || !first->is_own)
        print_paragraph(out, "  ",
                        fmt("This iteration has no lines of yours. %s", advice_for_lines(peak)));
    if (!first || (!first->is_own && !all))
        return;
    uint64_t samples = peak_samples(peak);
    const struct profile *typical = peak->mostly_away ? NULL : peak_reference(region, peak);
    g_autoptr(GHashTable) shown = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(struct row));
    struct listing listing = {
        out,   view.metric, samples ? "~" : "", !samples, typical && typical->iterations,
        shown, rows};
    guint left_out = choose_lines(shown, files, (double)peak->values[0], all);
    print_legend(&listing, peak, samples);
    FOR_EACH (const struct annotated_file, file, files)
        print_file(&listing, file);
    print_rest(out, peak, left_out);
}
