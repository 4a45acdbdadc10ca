/* SPDX-License-Identifier: MIT */
/* What a misspelt name may have meant. */
#ifndef PP_SPELLING_H
#define PP_SPELLING_H

#include "table.h"

enum { PP_MAX_COMPARED = 128 };

/* In any letter case. PP_MAX_COMPARED if `b` is longer than that. */
unsigned pp_edit_distance(struct pp_span a, struct pp_span b);

struct pp_unknown_setting {
    struct pp_span name;
    enum pp_setting nearest;
    bool is_near; /* enough to be a slip for it */
};

/* Finds the next PEAKPROF_ variable that is no setting, and moves `environment` past it. */
bool pp_next_unknown_setting(char *const **environment, struct pp_unknown_setting *unknown);

#define PP_UNKNOWN_SETTING_FORMAT "%s is no setting, and is ignored; the nearest is %s."

#endif
