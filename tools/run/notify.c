/* SPDX-License-Identifier: MIT */
#include <stdio.h>

#include "run.h"

void notify(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *text = g_utf8_make_valid(raw, -1);
    g_autoptr(GString) line = g_string_new("peakprof-run: ");
    /* Symbols and arguments must not steer the terminal. */
    for (const char *at = text; *at; at = g_utf8_next_char(at))
        g_string_append_unichar(line,
                                g_unichar_iscntrl(g_utf8_get_char(at)) ? '?' : g_utf8_get_char(at));
    fprintf(stderr, "%s\n", line->str);
}
