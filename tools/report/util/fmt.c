/* SPDX-License-Identifier: MIT */
#include "fmt.h"

#include <math.h>
#include <string.h>

#include "short_name.h"

static GPtrArray *temporaries;

static const char *keep(char *text)
{
    if (!temporaries)
        temporaries = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(temporaries, text);
    return text;
}

const char *fmt_take(GString *text)
{
    return keep(g_string_free(text, false));
}

void fmt_release(void)
{
    g_clear_pointer(&temporaries, g_ptr_array_unref);
}

const char *fmt(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return keep(text);
}

static bool is_safe(gunichar c)
{
    /* GLib counts direction overrides and non-characters as not printable. */
    return g_unichar_validate(c) && g_unichar_isprint(c) && c != 0x2028 && c != 0x2029;
}

const char *fmt_text(const char *raw)
{
    GString *text = g_string_new(NULL);
    while (*raw) {
        gunichar c = g_utf8_get_char_validated(raw, -1);
        if (is_safe(c)) {
            g_string_append_unichar(text, c);
            raw = g_utf8_next_char(raw);
        } else {
            g_string_append_printf(text, "\\x%02x", (unsigned char)*raw++);
        }
    }
    return fmt_take(text);
}

static size_t columns_at(const char *text)
{
    gunichar c = g_utf8_get_char(text);
    return g_unichar_iszerowidth(c) ? 0 : g_unichar_iswide(c) ? 2 : 1;
}

size_t text_columns(const char *text)
{
    size_t columns = 0;
    for (; *text; text = g_utf8_next_char(text))
        columns += columns_at(text);
    return columns;
}

const char *text_skip_columns(const char *text, size_t columns)
{
    for (; *text && columns_at(text) <= columns; text = g_utf8_next_char(text))
        columns -= columns_at(text);
    return text;
}

const char *fmt_within(const char *raw, size_t columns)
{
    const char *text = fmt_text(raw);
    size_t width = text_columns(text);
    if (width <= columns)
        return text;
    size_t room = columns ? columns - 1 : 0;
    const char *cut = text_skip_columns(text, room - room / 3);
    const char *tail = text_skip_columns(text, width - room / 3);
    if (text_columns(tail) > room / 3)
        tail = g_utf8_next_char(tail);
    return fmt("%.*s…%s", (int)(cut - text), text, tail);
}

const char *fmt_function(const char *raw, size_t columns)
{
    enum { WHOLE_COLUMNS = 40 };
    const char *text = fmt_text(raw);
    if (text_columns(text) <= MIN(columns, WHOLE_COLUMNS))
        return text;
    const char *name = short_name(raw);
    text = fmt_text(name);
    if (text_columns(text) <= columns)
        return text;
    if (is_folded(name))
        return fmt_within(name, columns);
    const char *room = text_skip_columns(text, text_columns(text) - columns + 1);
    const char *scope = strstr(room, "::");
    if (scope)
        return fmt("…%s", scope);
    scope = g_strrstr(name, "::");
    return fmt_within(scope ? scope + strlen("::") : name, columns);
}

const char *fmt_names(const GPtrArray *names, guint most, size_t columns)
{
    const char *text = names->len ? "" : "none";
    for (guint i = 0; i < MIN(names->len, most); i++)
        text = fmt("%s%s\"%s\"", text, i ? ", " : "", fmt_within(names->pdata[i], columns));
    return names->len > most ? fmt("%s and %u more", text, names->len - most) : text;
}

const char *fmt_count(uint64_t count)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%" G_GUINT64_FORMAT, count);
    for (gssize at = (gssize)text->len - 3; at > 0; at -= 3)
        g_string_insert_c(text, at, ',');
    return fmt_take(text);
}

const char *fmt_plural(uint64_t count, const char *noun)
{
    return fmt("%s %s%s", fmt_count(count), noun, count == 1 ? "" : "s");
}

const char *fmt_number(double value)
{
    if (value >= 99.5 || value == round(value))
        return fmt_count(round_to_count(value));
    return value < 0.001 ? "<0.001" : fmt("%.2g", value);
}
