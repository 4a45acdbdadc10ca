/* SPDX-License-Identifier: MIT */
/* A row for each logged iteration, quoted as RFC 4180 says. */
#include <string.h>

#include "export.h"
#include "iterations.h"
#include "labels.h"

struct writer {
    FILE *out;
    const struct capture *capture;
    struct tag_columns columns;
    GString *row;
};

static bool starts_formula(const char *text)
{
    text += strspn(text, " \"");
    return *text && strchr("=+-@", *text);
}

/* A spreadsheet runs a cell that looks like a formula, unless an apostrophe comes first. In much of
 * Europe it also starts a cell at each semicolon. */
static void append_text(GString *row, const char *safe)
{
    const char *quote = strpbrk(safe, ",;\"") ? "\"" : "";
    g_string_append(row, quote);
    for (const char *at = safe; *at; at++) {
        if ((at == safe || at[-1] == ';') && starts_formula(at))
            g_string_append_c(row, '\'');
        if (*at == '"')
            g_string_append_c(row, '"');
        g_string_append_c(row, *at);
    }
    g_string_append(row, quote);
}

static void append_tags(struct writer *writer, struct tags tags)
{
    /* Each column's tag is the first one of these. */
    struct tags cells[MAX_TAG_COLUMNS];
    memset(cells, 0, writer->columns.count * sizeof(cells[0]));
    struct tag tag;
    for (struct tags here = tags; tags_next(&tags, &tag); here = tags) {
        int column = tag_column(&writer->columns, tag.key);
        if (column >= 0)
            cells[column] = here;
    }
    for (guint i = 0; i < writer->columns.count; i++) {
        g_string_append_c(writer->row, ',');
        if (!tags_next(&cells[i], &tag))
            continue;
        if (tag.type == PP_TAG_STRING)
            append_text(writer->row, safe_text(tag.string));
        else
            tag_append_value(writer->row, &tag);
    }
}

static void write_row(struct writer *writer, const char *region, const char *thread,
                      uint64_t iteration, const uint64_t *values, struct tags tags)
{
    GString *row = g_string_truncate(writer->row, 0);
    append_text(row, region);
    g_string_append_c(row, ',');
    append_text(row, thread);
    fprintf(writer->out, "%s,%" G_GUINT64_FORMAT, row->str, iteration);
    for (uint32_t i = 0; i < writer->capture->metric_count; i++)
        if (values[i] == PP_NO_VALUE)
            fputc(',', writer->out);
        else
            fprintf(writer->out, ",%" G_GUINT64_FORMAT, values[i]);
    g_string_truncate(row, 0);
    append_tags(writer, tags);
    fputs(g_string_append_c(row, '\n')->str, writer->out);
}

static void write_heading(struct writer *writer)
{
    GString *row = g_string_assign(writer->row, "region,thread,iteration,cost");
    for (uint32_t i = 1; i < writer->capture->metric_count; i++)
        append_text(g_string_append_c(row, ','), fmt_text(writer->capture->metrics[i]));
    for (guint i = 0; i < writer->columns.count; i++)
        append_text(g_string_append_c(row, ','),
                    fmt_tag_key(writer->capture, writer->columns.keys[i]));
    fprintf(writer->out, "%s\n", row->str);
}

static void write_part(struct writer *writer, const struct part *part)
{
    const char *region = fmt_text(part->region->name);
    const struct peak *peak = part->peak;
    if (peak) {
        write_row(writer, region, fmt_peak_thread_label(peak), peak->iteration, peak->values,
                  peak->tags);
        return;
    }
    FOR_EACH (const struct thread, thread, part->region->threads) {
        const char *label = fmt_thread_label(thread);
        FOR_EACH (const struct logged, logged, thread->log)
            write_row(writer, region, label, logged->iteration, logged->values, logged->tags);
    }
}

void export_csv(FILE *out, const struct selection *selection)
{
    g_autoptr(GString) row = g_string_new(NULL);
    struct writer writer = {.out = out, .capture = selection->capture, .row = row};
    FOR_EACH (const struct part, part, selection->parts) {
        if (part->peak)
            tag_columns_add(&writer.columns, part->peak->tags);
        else
            tag_columns_add_log(&writer.columns, part->region);
    }
    if (writer.columns.dropped)
        export_remark(fmt_dropped_tags(&writer.columns));
    write_heading(&writer);
    FOR_EACH (const struct part, part, selection->parts)
        write_part(&writer, part);
}
