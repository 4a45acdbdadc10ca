/* SPDX-License-Identifier: MIT */
/* The PEAKPROF_* variables that the library and the Valgrind tool share. */
#ifndef PP_SETTINGS_H
#define PP_SETTINGS_H

#include "base/files.h"
#include "quantity.h"
#include "table.h"

enum { PP_MAX_KEPT = 1024 };

struct pp_keep_setting {
    struct pp_span where; /* REGION or REGION@THREAD */
    uint64_t iteration;
    bool reached;
};

enum pp_copier_choice { PP_COPIER_AUTO, PP_COPIER_ON, PP_COPIER_OFF };

struct pp_settings {
    const char *output;
    const char *live_folder;
    uint32_t peaks;
    uint32_t log;
    uint64_t warmup;
    bool quiet;
    bool strict;
    enum pp_copier_choice copier;
    uint64_t run_id; /* of a run that the environment does not name; forks share it */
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
/* After that: warns of each PEAKPROF_ variable that is no setting. */
void pp_settings_check_names(char *const *environment);

/* A relative `name` starts where the program did, wherever it has gone since. */
void pp_anchor_path(char path[PP_PATH_SIZE], const char *name);

/* As it stands in the environment, trimmed. Takes no lock, and warns of nothing. */
struct pp_span pp_setting_typed(enum pp_setting setting);
/* A copy that outlives the environment; else the default, which may be NULL. */
const char *pp_setting_text(enum pp_setting setting);
bool pp_setting_flag(enum pp_setting setting);
uint64_t pp_setting_count(enum pp_setting setting);
/* The index among its choices. */
unsigned pp_setting_choice(enum pp_setting setting);

#endif
