/* SPDX-License-Identifier: MIT */
#include "headline.h"

#include <string.h>

#include "terminal.h"
#include "tools/report/analysis/own_code.h"
#include "tools/report/symbols/sources.h"

enum { CALLERS = 3, LISTED_LINES = 4, SOURCE_COLUMNS = 82 };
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

static const char *fmt_file(const char *file)
{
    g_autofree char *name = g_path_get_basename(file);
    return fmt_within(name, 40);
}

static const char *fmt_name(const struct frame *frame)
{
    return fmt_function(frame->function, FUNCTION_COLUMNS);
}

static const char *fmt_line(const struct frame *frame)
{
    return fmt("%s:%" G_GUINT64_FORMAT, fmt_file(frame->file), frame->line);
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
    const char *raw = source_line(frame, place);
    if (!raw)
        return;
    g_autofree char *text = g_strstrip(g_strdelimit(g_strdup(raw), "\t", ' '));
    struct headline_row row = {fmt("%7" G_GUINT64_FORMAT " | ", frame->line),
                               fmt_within(text, SOURCE_COLUMNS), true};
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

const char *fmt_blame(const struct blame *blame)
{
    const struct frame *line = &blame_culprit(blame, 0)->line;
    const char *text =
        line->file ? fmt("%s in %s", fmt_line(line), fmt_name(line)) : fmt_name(line);
    return blame->line_index
               ? fmt("%s > %s", text, fmt_name(&blame->frames->frames[blame->line_index - 1]))
               : text;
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

static const struct contrast *find_step(const struct explanation *explanation, const char *function)
{
    FOR_EACH (const struct contrast, step, explanation->path)
        if (step->function == function)
            return step;
    return explanation->root->function == function ? explanation->root : NULL;
}

/* It ran far more often than the real function around it was called. */
static bool is_loop(const struct explanation *explanation)
{
    const struct culprit *culprit = blame_culprit(explanation->blame, 0);
    const struct contrast *function = find_step(explanation, culprit->place->function);
    return function && function->subject.calls > 0 &&
           culprit->subject.runs > 4 * function->subject.calls;
}

static void add_runs(struct headline *headline)
{
    const struct explanation *explanation = headline->explanation;
    const struct culprit *culprit = blame_culprit(explanation->blame, 0);
    const char *text = fmt("this %s %s", is_loop(explanation) ? "loop" : "line", fmt_runs(culprit));
    if (culprit->reference.runs > 0 || !explanation->line_ran_in)
        add(headline, "",
            fmt("%s, against %s%s", text, fmt_number(culprit->reference.runs),
                headline->reference));
    else
        add(headline, "",
            fmt("%s; it %s", text, fmt_rarity(explanation->line_ran_in, explanation->iterations)));
}

/* Where the changed function is called from, if that is another line of the user's. */
static const struct frame *changed_call(const struct explanation *explanation,
                                        const struct location **place)
{
    const struct blame *blame = explanation->blame;
    for (size_t i = blame->frames->count; i-- > blame->line_index + 1;) {
        const struct frame *caller = &blame->frames->frames[i];
        *place = blame->places->pdata[i];
        if (caller[-1].function == explanation->changed->function && *place &&
            is_own_line(caller, *place))
            return caller;
    }
    return NULL;
}

static void add_change(struct headline *headline)
{
    const struct explanation *explanation = headline->explanation;
    const char *text = fmt("%s%s", fmt_change(explanation, headline->metric),
                           explanation->change == CHANGE_NEW ? "" : headline->reference);
    const struct location *place = NULL;
    const struct frame *call = explanation->blame && explanation->change != CHANGE_DEARER
                                   ? changed_call(explanation, &place)
                                   : NULL;
    add(headline, "", call ? fmt("%s; called at %s", text, fmt_line(call)) : text);
    if (call && g_hash_table_add(headline->quoted, (void *)intern_stack(call, 1)))
        quote(headline, call, place);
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
}

static void list_lines(struct headline *headline, const struct blame *blame, double scale,
                       guint limit, const char *title)
{
    for (guint i = 0; i < MIN(blame->culprits->len, limit); i++) {
        const struct culprit *culprit = blame_culprit(blame, i);
        if ((i && culprit->share * scale < WORTH_LISTING) ||
            !g_hash_table_add(headline->quoted, (void *)intern_stack(&culprit->line, 1)))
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
            fmt("%s %s of it is in %s, and in what these lines of it call:", lead,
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
