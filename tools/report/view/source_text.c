/* SPDX-License-Identifier: MIT */
#include "source_text.h"

#include <string.h>

#include "tools/report/symbols/sources.h"

enum { TAB_COLUMNS = 4, LONGEST_LINE = 160, QUOTED_COLUMNS = 79, CALLEE_COLUMNS = 50 };

const char *fmt_source_line(const char *raw)
{
    /* No character takes more than four bytes, so this much is enough to fill the line. */
    g_autofree char *start = g_strndup(raw, strnlen(raw, 4 * (size_t)LONGEST_LINE + 4));
    g_auto(GStrv) pieces = g_strsplit(g_strchomp(start), "\t", -1);
    GString *text = g_string_new(NULL);
    for (char **piece = pieces; *piece; piece++) {
        g_string_append(text, fmt_text(*piece));
        if (piece[1])
            g_string_append_printf(text, "%*s",
                                   TAB_COLUMNS - (int)(text_columns(text->str) % TAB_COLUMNS), "");
    }
    const char *end = text_skip_columns(text->str, LONGEST_LINE);
    if (*end)
        g_string_append(g_string_truncate(text, (size_t)(end - text->str)), "…");
    return fmt_take(text);
}

const char *fmt_quoted_line(const struct frame *frame, const struct location *place)
{
    const char *raw = source_line(frame, place);
    if (!raw)
        return NULL;
    g_autofree char *text = g_strstrip(g_strdelimit(g_strdup(raw), "\t", ' '));
    return fmt_within(text, QUOTED_COLUMNS);
}

const char *fmt_callees_of(const struct annotated_line *line)
{
    return line->callee ? fmt("%s%s", fmt_function(line->callee, CALLEE_COLUMNS),
                              line->has_more_callees ? " and more" : "")
                        : "";
}

const char *advice_for_lines(const struct peak *peak)
{
    if (!peak->recorded)
        return "To get lines, use PEAKPROF_BACKEND=valgrind, or set PEAKPROF_SAMPLE_HZ high enough "
               "to sample this iteration.";
    return peak->lines ? "To get lines, build with -g, and keep the debug information."
                       : "To get lines, run again without PEAKPROF_LINES=0.";
}
