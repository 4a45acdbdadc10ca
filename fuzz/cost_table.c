/* SPDX-License-Identifier: MIT */
/* Any bytes are either a cost table, or refused with a line that the file has. */
#include <glib.h>

#include "libfuzzer.h"
#include "settings/cost_table.h"

static const char *write_entry(struct pp_span name, uint32_t count, void *text)
{
    g_assert_cmpuint(name.length, >, 0);
    g_assert_cmpuint(count, <=, PP_MAX_TABLE_COUNT);
    g_string_append_printf(text, "%u\t%.*s\n", count, (int)name.length, name.start);
    return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GString) entries = g_string_new(NULL);
    unsigned line;
    if (pp_table_parse((struct pp_span){(const char *)data, size}, write_entry, entries, &line)) {
        unsigned lines = 1;
        for (size_t i = 0; i < size; i++)
            lines += data[i] == '\r' || (data[i] == '\n' && (i == 0 || data[i - 1] != '\r'));
        g_assert_true(line >= 1 && line <= lines);
        return 0;
    }
    g_autoptr(GString) again = g_string_new(NULL);
    g_assert_null(pp_table_parse(pp_span_of(entries->str), write_entry, again, &line));
    g_assert_cmpstr(again->str, ==, entries->str);
    return 0;
}
