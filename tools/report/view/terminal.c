/* SPDX-License-Identifier: MIT */
#include "terminal.h"

#include <string.h>

enum { GAP = 2, MAX_TABLE_COLUMNS = 12, NARROWEST = 8 };

struct table {
    const char *columns;
    size_t count;
    GPtrArray *cells;
};

void print_paragraph(FILE *out, const char *lead, const char *text)
{
    size_t indent = text_columns(lead);
    fputs(lead, out);
    for (;;) {
        const char *end = text_skip_columns(text, TERMINAL_COLUMNS - indent);
        const char *space = *end ? memrchr(text, ' ', (size_t)(end - text) + 1) : NULL;
        if (space && space > text)
            end = space;
        const char *next = end + strspn(end, " ");
        while (end > text && end[-1] == ' ')
            end--;
        fprintf(out, "%.*s\n", (int)(end - text), text);
        if (!*next)
            return;
        text = next;
        fprintf(out, "%*s", (int)indent, "");
    }
}

void print_warnings(FILE *out, const GPtrArray *warnings)
{
    if (warnings->len)
        fputc('\n', out);
    FOR_EACH (const char, warning, warnings)
        print_paragraph(out, "warning: ", fmt_within(warning, 600));
}

struct table *table_new(const char *columns)
{
    struct table *table = g_new(struct table, 1);
    *table = (struct table){columns, strlen(columns), g_ptr_array_new()};
    g_assert(table->count <= MAX_TABLE_COLUMNS);
    return table;
}

void table_row(struct table *table, ...)
{
    va_list cells;
    va_start(cells, table);
    for (size_t i = 0; i < table->count; i++)
        g_ptr_array_add(table->cells, (void *)va_arg(cells, const char *));
    va_end(cells);
}

static void measure(const struct table *table, size_t room, size_t *widths)
{
    for (guint i = (guint)table->count; i < table->cells->len; i++)
        widths[i % table->count] =
            MAX(widths[i % table->count], MIN(text_columns(table->cells->pdata[i]), room));
    size_t total = 0;
    for (size_t i = 0; i < table->count; i++) {
        if (widths[i]) {
            widths[i] = MAX(widths[i], text_columns(table->cells->pdata[i]));
            total += widths[i] + GAP;
        }
    }
    for (; total > room + GAP; total--) {
        size_t *widest = NULL;
        for (size_t i = 0; i < table->count; i++)
            if (strchr("LT", table->columns[i]) && widths[i] > (widest ? *widest : NARROWEST))
                widest = &widths[i];
        if (!widest)
            break;
        --*widest;
    }
}

/* Whole items, or else the start of the first. */
static const char *fmt_list_within(const char *list, size_t columns)
{
    if (text_columns(list) <= columns)
        return list;
    const char *limit = text_skip_columns(list, columns - 1);
    const char *comma = g_strrstr_len(list, limit - list, ", ");
    return fmt("%.*s…", (int)((comma ? comma + 2 : limit) - list), list);
}

void table_print(struct table *table, FILE *out, int indent)
{
    size_t widths[MAX_TABLE_COLUMNS] = {0};
    measure(table, (size_t)(TERMINAL_COLUMNS - indent), widths);
    g_autoptr(GString) line = g_string_new(NULL);
    for (guint row = 0; row < table->cells->len; row += (guint)table->count) {
        g_string_truncate(line, 0);
        for (size_t i = 0; i < table->count; i++) {
            if (!widths[i])
                continue;
            const char *cell = table->cells->pdata[row + i];
            cell = (table->columns[i] == 'T' ? fmt_list_within : fmt_within)(cell, widths[i]);
            int blank = (int)(widths[i] - text_columns(cell));
            int before = table->columns[i] == 'r' ? blank : 0;
            g_string_append_printf(line, "%*s%s%*s", before, "", cell, blank - before + GAP, "");
        }
        /* Numbers are never cut, so a row of huge ones may still have to wrap. */
        print_paragraph(out, fmt("%*s", indent, ""), g_strchomp(line->str));
    }
    g_ptr_array_unref(table->cells);
    g_free(table);
}
