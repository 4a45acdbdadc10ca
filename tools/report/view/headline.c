/* SPDX-License-Identifier: MIT */
#include "headline.h"

#include <string.h>

#include "source_text.h"
#include "terminal.h"
#include "tools/report/analysis/own_code.h"
#include "tools/report/symbols/sources.h"
#include "tools/report/util/short_name.h"

enum { CALLERS = 3, LISTED_LINES = 4 };
static const double WORTH_LISTING = 0.05;

struct headline {
    GArray *rows;
    const struct explanation *explanation;
    const char *metric;
    const char *excess;
    const char *reference;
    GHashTable *quoted;        /* lines, as stacks of one */
    const char *source_remark; /* why the first file that could not be quoted was not */
};

static void add(struct headline *headline, const char *lead, const char *text)
{
    g_array_append_vals(headline->rows, &(struct headline_row){lead, text, false}, 1);
}

static const char *fmt_name(const struct frame *frame)
{
    /* The file and the line tell overloads apart. */
    return fmt_function(frame->file ? short_name(frame->function) : frame->function,
                        FUNCTION_COLUMNS);
}

static const char *fmt_share(const struct headline *headline, double share)
{
    return fmt("%s%.0f%%", headline->explanation->sampled ? "about " : "", 100 * share);
}

static void quote(struct headline *headline, const struct frame *frame,
                  const struct location *place)
{
    if (!frame->file || !place)
        return;
    const char *problem = source_find(frame->file, place)->problem;
    if (problem && !headline->source_remark)
        headline->source_remark = fmt("(%s %s)", fmt_file(frame->file), problem);
    struct headline_row row = {fmt("%7" G_GUINT64_FORMAT " | ", frame->line),
                               fmt_quoted_line(frame, place), true};
    if (row.text)
        g_array_append_val(headline->rows, row);
}

/* What the line calls or inlines, down to where the cost lies: " > push_back > memmove". */
static const char *fmt_callees(const struct blame *blame)
{
    const struct frame *frames = blame->frames->frames;
    size_t count = blame->line_index;
    if (count == 0)
        return "";
    const char *text = fmt(" > %s", fmt_name(&frames[count - 1]));
    if (count == 1 || is_offset(frames[0].function))
        return text;
    return fmt("%s%s > %s", text, count > 2 ? " > …" : "", fmt_name(&frames[0]));
}

static const char *fmt_callers(const struct blame *blame)
{
    const char *text = "";
    size_t named = 0;
    for (size_t i = blame->line_index; i < blame->frames->count; i++) {
        const struct frame *frame = &blame->frames->frames[i];
        if (named && frame->function == frame[-1].function)
            continue;
        if (named == CALLERS)
            return fmt("%s < …", text);
        text = fmt("%s%s%s", text, named++ ? " < " : "", fmt_name(frame));
    }
    return text;
}

static const char *fmt_blame(const struct blame *blame)
{
    const struct frame *line = &blame_culprit(blame, 0)->line;
    const char *text =
        line->file ? fmt("%s in %s", fmt_line(line), fmt_name(line)) : fmt_name(line);
    return blame->line_index
               ? fmt("%s > %s", text, fmt_name(&blame->frames->frames[blame->line_index - 1]))
               : text;
}

const char *fmt_spike(const struct region *region, const struct spike *spike)
{
    struct explanation *explanation = explain_peak(region, spike->worst, WITH_INLINED);
    const struct blame *blame = explanation->spread ? explanation->spread : spike->blame;
    const char *text =
        fmt("%s%s", blame_is_concentrated(spike->blame) ? "" : "spread, led by ", fmt_blame(blame));
    for (size_t i = blame->line_index + 1;
         explanation->change == CHANGE_NEW && i < blame->frames->count; i++) {
        const struct frame *frame = &blame->frames->frames[i];
        if (frame->function == explanation->changed->function &&
            frame->function != blame_culprit(blame, 0)->line.function) {
            text = fmt("%s, under %s", text, fmt_name(frame));
            break;
        }
    }
    explanation_free(explanation);
    return text;
}

static bool ran_more(const struct culprit *culprit)
{
    return culprit->subject.runs >= 1 && culprit->subject.runs > 1.05 * culprit->reference.runs;
}

static const char *fmt_runs(const struct culprit *culprit)
{
    double runs = culprit->subject.runs;
    return runs == 1 ? "ran once" : fmt("ran %s times", fmt_number(runs));
}

static void add_runs(struct headline *headline)
{
    const struct explanation *explanation = headline->explanation;
    const struct culprit *culprit = blame_culprit(explanation->blame, 0);
    bool is_loop =
        explanation->blame->calls > 0 && culprit->subject.runs > 4 * explanation->blame->calls;
    const char *text = fmt("this %s %s", is_loop ? "loop" : "line", fmt_runs(culprit));
    if (culprit->reference.runs > 0 || !explanation->line_ran_in)
        add(headline, "",
            fmt("%s, against %s%s", text, fmt_number(culprit->reference.runs),
                headline->reference));
    else
        add(headline, "",
            fmt("%s; it %s", text, fmt_rarity(explanation->line_ran_in, explanation->iterations)));
}

/* Adds a sentence about a function and the line that calls it, if that is another of the user's.
 */
static bool add_with_call(struct headline *headline, const char *text, const char *function)
{
    const struct blame *blame = headline->explanation->blame;
    for (size_t i = blame ? blame->frames->count : 0; blame && i-- > blame->line_index + 1;) {
        const struct frame *caller = &blame->frames->frames[i];
        const struct location *place = blame->places->pdata[i];
        if (caller[-1].function != function || !place || !is_own_line(caller, place))
            continue;
        add(headline, "", fmt("%s; called at %s", text, fmt_line(caller)));
        if (g_hash_table_add(headline->quoted, (void *)intern_stack(caller, 1)))
            quote(headline, caller, place);
        return true;
    }
    return false;
}

static void add_change(struct headline *headline)
{
    const struct explanation *explanation = headline->explanation;
    const char *text = fmt("%s%s", fmt_change(explanation, headline->metric),
                           explanation->change == CHANGE_NEW ? "" : headline->reference);
    if (explanation->change == CHANGE_DEARER ||
        !add_with_call(headline, text, explanation->changed->function))
        add(headline, "", text);
}

static void add_repeated_call(struct headline *headline)
{
    const struct explanation *explanation = headline->explanation;
    const struct contrast *call = explanation->repeated;
    if (call && (call != explanation->changed || explanation->change != CHANGE_MORE_CALLS))
        add_with_call(headline,
                      fmt("%s is called %s times on this path, against %s",
                          fmt_function(call->function, FUNCTION_COLUMNS),
                          fmt_number(call->subject.calls), fmt_number(call->reference.calls)),
                      call->function);
}

static void add_one_line(struct headline *headline)
{
    const struct explanation *explanation = headline->explanation;
    const struct blame *blame = explanation->blame;
    const struct culprit *culprit = blame_culprit(blame, 0);
    const char *lead = fmt("%s of %s is", fmt_share(headline, culprit->share), headline->excess);
    add(headline, fmt("%s at  ", lead),
        fmt("%s, in %s", fmt_line(&culprit->line), fmt_callers(blame)));
    quote(headline, &culprit->line, culprit->place);
    if (blame->line_index)
        add(headline, "", fmt("in what it calls:%s", fmt_callees(blame) + strlen(" >")));
    if (ran_more(culprit))
        add_runs(headline);
    if (!ran_more(culprit) || explanation->change != CHANGE_DEARER)
        add_change(headline);
    else if (!explanation->repeated && blame->reference_calls > 0 &&
             blame->calls > 2 * blame->reference_calls)
        add(headline, "",
            fmt("%s is called more often: %s calls against %s",
                fmt_function(culprit->place->function, FUNCTION_COLUMNS), fmt_number(blame->calls),
                fmt_number(blame->reference_calls)));
    add_repeated_call(headline);
}

static void list_lines(struct headline *headline, const struct blame *blame, double scale,
                       guint limit, const char *title)
{
    for (guint i = 0; i < MIN(blame->culprits->len, limit); i++) {
        const struct culprit *culprit = blame_culprit(blame, i);
        if ((i && culprit->share * scale < WORTH_LISTING) ||
            !g_hash_table_add(headline->quoted, (void *)culprit->key))
            continue;
        if (title)
            add(headline, "", g_steal_pointer(&title));
        const char *text = fmt_name(&culprit->line);
        if (culprit->line.file)
            text = fmt("%s, in %s", fmt_line(&culprit->line), text);
        if (ran_more(culprit))
            text = fmt("%s, %s against %s", text, fmt_runs(culprit),
                       fmt_number(culprit->reference.runs));
        add(headline, fmt("%4.0f%%  ", 100 * culprit->share * scale), text);
        quote(headline, &culprit->line, culprit->place);
    }
}

static void add_spread(struct headline *headline)
{
    const struct explanation *explanation = headline->explanation;
    const char *lead = fmt("%s is spread over several lines%s.", headline->excess,
                           explanation->sampled ? " (the shares are estimates)" : "");
    lead = fmt("%c%s", g_ascii_toupper(lead[0]), lead + 1);
    if (explanation->spread) {
        add(headline, "",
            fmt("%s %s is in %s; with their calls:", lead,
                fmt_share(headline, explanation->spread_share),
                fmt_name(&blame_culprit(explanation->spread, 0)->line)));
        list_lines(headline, explanation->spread, explanation->spread_share, LISTED_LINES, NULL);
        list_lines(headline, explanation->blame, 1, LISTED_LINES - 1,
                   "Further down, these hold most:");
    } else {
        list_lines(headline, explanation->blame, 1, LISTED_LINES, fmt("%s These hold most:", lead));
    }
    if (explanation->change != CHANGE_DEARER)
        add_change(headline);
    const struct culprit *unusual = explanation->unusual;
    if (!unusual || !g_hash_table_add(headline->quoted, (void *)unusual->key))
        return;
    add(headline, "",
        fmt("It came with this work at %s, in %s, which is hardly done%s:",
            fmt_line(&unusual->line), fmt_name(&unusual->line), headline->reference));
    quote(headline, &unusual->line, unusual->place);
}

static void add_remarks(struct headline *headline)
{
    const struct explanation *explanation = headline->explanation;
    const struct culprit *culprit =
        explanation->blame ? blame_culprit(explanation->blame, 0) : NULL;
    if (headline->source_remark)
        add(headline, "", headline->source_remark);
    if (explanation->first_call)
        add(headline, "",
            "This is first-call cost (lazy binding, a first allocation). PEAKPROF_WARMUP=1 sets "
            "the first iteration apart.");
    else if (g_str_has_prefix(explanation->changed->function, "0x"))
        add(headline, "",
            "(an address stands for generated code; a program names that in /tmp/perf-PID.map)");
    else if (is_folded(explanation->changed->function))
        add(headline, "",
            "(these have equal code and were folded into one, so which of them ran is unknown; "
            "build with -fno-ipa-icf and link without --icf)");
    else if (strstr(explanation->changed->function, "+0x") && !(culprit && culprit->line.file))
        add(headline, "",
            "(an offset stands for a function with no symbol; a stripped library's debug package "
            "names it)");
}

GArray *headline_rows(const struct explanation *explanation, const char *metric, const char *excess,
                      const char *reference)
{
    g_autoptr(GHashTable) quoted = g_hash_table_new(NULL, NULL);
    struct headline headline = {g_array_new(false, false, sizeof(struct headline_row)),
                                explanation,
                                metric,
                                excess,
                                fmt(" %s", reference),
                                quoted,
                                NULL};
    if (!explanation || explanation->change == CHANGE_NONE)
        return headline.rows;
    const struct blame *blame = explanation->blame;
    if (!blame || !blame_culprit(blame, 0)->line.file) {
        add(&headline, fmt("%s of %s is in  ", fmt_share(&headline, explanation->share), excess),
            fmt_path(explanation));
        add_change(&headline);
    } else if (blame_is_concentrated(blame)) {
        add_one_line(&headline);
    } else {
        add_spread(&headline);
    }
    add_remarks(&headline);
    return headline.rows;
}

void print_headline_rows(FILE *out, const char *indent, const GArray *rows)
{
    for (guint i = 0; i < rows->len; i++) {
        const struct headline_row *row = &g_array_index(rows, struct headline_row, i);
        if (row->is_source)
            fprintf(out, "%s%s%s\n", indent, row->lead, row->text);
        else
            print_paragraph(out, fmt("%s%s", indent, row->lead), row->text);
    }
}

const char *fmt_too_few_samples(const struct peak *peak, const struct explanation *explanation)
{
    return explanation && explanation->sampled && explanation->change == CHANGE_NONE &&
                   !peak->mostly_away && explanation->root->reference.total > 0
               ? "Too few samples differ from a typical iteration's to blame any code; a higher "
                 "PEAKPROF_SAMPLE_HZ takes more."
               : "";
}
