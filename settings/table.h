/* SPDX-License-Identifier: MIT */
/* Every PEAKPROF_* variable. Parsing and `--help` follow this table, and a test holds the man page
 * against it. */
#ifndef PP_TABLE_H
#define PP_TABLE_H

#include "base/text.h"

enum pp_setting {
    PP_SETTING_BACKEND,
    PP_SETTING_STRICT,
    PP_SETTING_WARMUP,
    PP_SETTING_BUDGET,
    PP_SETTING_CASE,
    PP_SETTING_PEAKS,
    PP_SETTING_KEEP,
    PP_SETTING_LOG,
    PP_SETTING_OUTPUT,
    PP_SETTING_RUN,
    PP_SETTING_LIVE_DIR,
    PP_SETTING_COPIER,
    PP_SETTING_QUIET,
    PP_SETTING_EVENTS,
    PP_SETTING_CALLERS,
    PP_SETTING_SAMPLE_HZ,
    PP_SETTING_CAUSES,
    PP_SETTING_TRY_PERF,
    PP_SETTING_MODEL,
    PP_SETTING_CACHE,
    PP_SETTING_LINES,
    PP_SETTING_THREADS,
    PP_SETTING_DENORMALS,
    PP_SETTING_QEMU,
    PP_SETTING_TOOL_DIR,
    PP_SETTING_VALGRIND,
    PP_SETTING_PLANNER,
    PP_SETTINGS
};

/* In the order of PEAKPROF_BACKEND's choices. */
enum pp_backend_choice {
    PP_CHOOSE_AUTO,
    PP_CHOOSE_VALGRIND,
    PP_CHOOSE_PAPI,
    PP_CHOOSE_PERF,
    PP_CHOOSE_CLOCK,
    PP_CHOOSE_OFF,
};

enum pp_setting_kind {
    PP_SETTING_IS_TEXT,
    PP_SETTING_IS_SWITCH,
    PP_SETTING_IS_COUNT,
    PP_SETTING_IS_CHOICE
};

struct pp_setting_entry {
    const char *name;
    const char *purpose;
    enum pp_setting_kind kind;
    /* A text's default, or NULL; or the choices, separated by ", ", with the default first. */
    const char *text;
    uint64_t fallback; /* of a count or a switch */
    uint64_t min;
    uint64_t max;
    const char *unit; /* may follow a count */
};

extern const struct pp_setting_entry pp_setting_table[PP_SETTINGS];

PP_INLINE const char *pp_setting_name(enum pp_setting setting)
{
    return pp_setting_table[setting].name;
}

/* The index of `word` among `choices`, in any letter case, or -1. */
int pp_parse_choice(struct pp_span word, const char *choices);
/* 1, 0, or -1 if the word is neither on nor off. */
int pp_parse_flag(struct pp_span word);

#endif
