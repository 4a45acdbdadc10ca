/* SPDX-License-Identifier: MIT */
#include "wording.h"

#include <math.h>
#include <string.h>

static GPtrArray *said;

static const char *keep(char *text)
{
    if (!said)
        said = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(said, text);
    return text;
}

static const char *keep_string(GString *text)
{
    return keep(g_string_free(text, false));
}

void wording_release(void)
{
    g_clear_pointer(&said, g_ptr_array_unref);
}

const char *say(const char *format, ...)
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

const char *say_text(const char *raw)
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
    return keep_string(text);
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

const char *say_within(const char *raw, size_t columns)
{
    const char *text = say_text(raw);
    size_t width = text_columns(text);
    if (width <= columns)
        return text;
    size_t room = columns ? columns - 1 : 0;
    const char *cut = text_skip_columns(text, room - room / 3);
    const char *tail = text_skip_columns(text, width - room / 3);
    if (text_columns(tail) > room / 3)
        tail = g_utf8_next_char(tail);
    return say("%.*s…%s", (int)(cut - text), text, tail);
}

uint64_t round_to_count(double value)
{
    return value >= 0x1p64 ? UINT64_MAX : value > 0 ? (uint64_t)round(value) : 0;
}

const char *say_count(uint64_t count)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%" G_GUINT64_FORMAT, count);
    for (gssize at = (gssize)text->len - 3; at > 0; at -= 3)
        g_string_insert_c(text, at, ',');
    return keep_string(text);
}

const char *say_many(uint64_t count, const char *noun)
{
    return say("%s %s%s", say_count(count), noun, count == 1 ? "" : "s");
}

const char *say_number(double value)
{
    if (value >= 99.5 || value == round(value))
        return say_count(round_to_count(value));
    return value < 0.001 ? "<0.001" : say("%.2g", value);
}

static bool is_time(const char *metric)
{
    return strcmp(metric, "ns") == 0;
}

const char *say_value(uint64_t value, const char *metric)
{
    static const char *const units[] = {"us", "ms", "s"};
    if (!is_time(metric))
        return say_count(value);
    if (value < 1000)
        return say("%u ns", (unsigned)value);
    double scaled = (double)value / 1000;
    size_t unit = 0;
    for (; scaled >= 999.5 && unit + 1 < PP_COUNT(units); unit++)
        scaled /= 1000;
    return say("%.*f %s", scaled < 9.995 ? 2 : scaled < 99.95 ? 1 : 0, scaled, units[unit]);
}

const char *say_amount(uint64_t value, const char *metric)
{
    return is_time(metric) ? say_value(value, metric)
                           : say("%s %s", say_count(value), say_text(metric));
}

const char *say_metric(const struct capture *capture)
{
    const char *metric = say_text(capture->metrics[0]);
    if (is_time(metric))
        return "elapsed time";
    if (strcmp(metric, "model_cycles") == 0)
        return say("%s (an estimate for %s)", metric,
                   capture->model[0] ? say_text(capture->model) : "the tool's model");
    if (!capture_is_deterministic(capture))
        return say("%s (counted by PAPI)", metric);
    return strcmp(capture->engine, "callgrind") == 0 ? say("%s (counted by callgrind)", metric)
                                                     : say("%s (exact)", metric);
}

const char *say_tags(struct tags tags)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (struct tag tag; tags_next(&tags, &tag);) {
        const char *quote = tag.type == PP_TAG_STRING ? "\"" : "";
        g_string_append_printf(text, "%s%s=%s", text->len ? ", " : "", tag.key, quote);
        tag_append_value(text, &tag);
        g_string_append(text, quote);
    }
    return say_text(text->str);
}

bool is_offset(const char *function)
{
    return strstr(function, "+0x") || g_str_has_prefix(function, "0x");
}

const char *say_frame(const struct frame *frame)
{
    if (!frame->file)
        return say_text(frame->function);
    g_autofree char *file = g_path_get_basename(frame->file);
    return say("%s (%s:%" G_GUINT64_FORMAT ")", say_text(frame->function), say_text(file),
               frame->line);
}

const char *say_thread(const struct capture *capture, const struct peak *peak)
{
    const char *text = say("thread \"%s\"", say_text(peak->thread_name));
    if (peak->origin.rank >= 0)
        text = say("%s of rank %" G_GINT64_FORMAT, text, peak->origin.rank);
    if (capture->processes > 1)
        text = say("%s (pid %" G_GUINT64_FORMAT " on %s)", text, peak->origin.pid,
                   say_text(peak->origin.host));
    return text;
}

static void add_clause(GString *text, const char *clause)
{
    g_string_append_printf(text, "%s%s", text->len ? ", " : "", clause);
}

static void add_faults(GString *text, const struct pp_evidence *evidence)
{
    if (evidence->page_faults)
        add_clause(text, say_many(evidence->page_faults, "page fault"));
    if (evidence->huge_page_faults)
        add_clause(text, say("%s of them for huge pages", say_count(evidence->huge_page_faults)));
}

/* What bears out the cause comes first. */
static const char *say_evidence(const struct pp_evidence *evidence, enum cause cause)
{
    GString *text = g_string_new(NULL);
    bool left_cpu = evidence->blocks || evidence->preemptions || evidence->lost_switches;
    if (cause == CAUSE_PAGE_FAULTS)
        add_faults(text, evidence);
    if (cause == CAUSE_WORK && left_cpu)
        add_clause(text, "mostly on the CPU");
    if (evidence->blocks)
        add_clause(text, say("%s off the CPU in %s", say_value(evidence->blocked_ns, "ns"),
                             say_many(evidence->blocks, "wait")));
    if (evidence->preemptions)
        add_clause(text, say("%s off the CPU in %s", say_value(evidence->preempted_ns, "ns"),
                             say_many(evidence->preemptions, "preemption")));
    if (evidence->lost_switches)
        add_clause(
            text, say("with an estimate for %s more switches", say_count(evidence->lost_switches)));
    if (!left_cpu)
        add_clause(text, "on the CPU throughout");
    if (cause != CAUSE_PAGE_FAULTS)
        add_faults(text, evidence);
    if (evidence->migrations)
        add_clause(text, say("%s to another core", say_many(evidence->migrations, "move")));
    return keep_string(text);
}

const char *say_cause(const struct capture *capture, const struct peak *peak)
{
    if (peak->cause == CAUSE_NONE)
        return "";
    if (!peak->has_evidence)
        return "unknown: context switches and page faults were not recorded";
    const char *text =
        say("%s: %s", peak->cause == CAUSE_PAGE_FAULTS ? "page faults" : cause_name(peak->cause),
            say_evidence(&peak->evidence, peak->cause));
    double ipc = peak_ipc(capture, peak);
    return ipc > 0 ? say("%s, %.2f instructions per cycle", text, ipc) : text;
}
