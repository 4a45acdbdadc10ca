/* SPDX-License-Identifier: MIT */
/* The PEAKPROF_* variables that the library and the Valgrind tool share. */
#ifndef PP_SETTINGS_H
#define PP_SETTINGS_H

#include "base/files.h"
#include "quantity.h"

enum { PP_MAX_PEAKS = 1000, PP_MAX_KEPT = 1024, PP_MAX_LOG = 10000000 };

struct pp_keep_setting {
    struct pp_span where; /* REGION or REGION@THREAD */
    uint64_t iteration;
    bool reached;
};

struct pp_settings {
    const char *output;
    const char *live_folder;
    uint32_t peaks;
    uint32_t log;
    uint64_t warmup;
    bool quiet;
    bool strict;
    int64_t rank;
    struct pp_keep_setting *keep;
    size_t keep_count;
    struct pp_budget *budgets;
    size_t budget_count;
    char folder[PP_PATH_SIZE];
    uint64_t started_ns;
};

extern struct pp_settings pp_settings;

/* Notes when and where the program started. */
void pp_settings_note_start(void);
/* Reads the variables; a wrong one gets a warning and its default. */
void pp_settings_read(void);

/* A trimmed copy that outlives the environment; NULL if unset or empty. */
const char *pp_setting_text(const char *name);
bool pp_setting_flag(const char *name);
uint64_t pp_setting_count(const char *name, uint64_t fallback, uint64_t min, uint64_t max);
/* The index of the value in `choices`, which are separated by ", "; the first is the default. */
unsigned pp_setting_choice(const char *name, const char *choices);
/* 1, 0, or -1 if the word is neither on nor off. */
int pp_parse_flag(struct pp_span word);

#endif
