/* SPDX-License-Identifier: MIT */
#include "labels.h"

const char *safe_text(const char *raw)
{
    for (const char *at = raw; *at; at++)
        if (!g_ascii_isprint(*at))
            return fmt_text(raw);
    return raw;
}

const char *safe_value(GString *scratch, const struct tag *tag)
{
    g_string_truncate(scratch, 0);
    tag_append_value(scratch, tag);
    return safe_text(scratch->str);
}

static const char *fmt_label(const char *name, int64_t rank, uint32_t ordinal)
{
    return fmt("%s%s", fmt_thread_name(name, rank), ordinal ? fmt(" #%u", ordinal + 1) : "");
}

const char *fmt_thread_label(const struct thread *thread)
{
    return fmt_label(thread->name, thread->rank, thread->ordinal);
}

const char *fmt_peak_thread_label(const struct peak *peak)
{
    bool folded = peak->thread_name != peak->thread->name;
    return fmt_label(peak->thread_name, peak->origin.rank, folded ? 0 : peak->thread->ordinal);
}

const char *fmt_tag_key(const struct capture *capture, const char *key)
{
    static const char *const ours[] = {"region", "thread", "iteration", "cost",
                                       "cause",  "stack",  NULL};
    bool taken = !key[0] || g_strv_contains(ours, key) || capture_metric(capture, key) >= 0 ||
                 g_str_has_prefix(key, "tag:");
    return fmt("%s%s", taken ? "tag:" : "", fmt_text(key));
}
