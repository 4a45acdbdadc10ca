/* SPDX-License-Identifier: GPL-2.0-or-later */
/* --function: each outermost call of a named function is an iteration. */
#ifndef PP_WATCH_H
#define PP_WATCH_H

#include "functions.h"

void pp_watch_add(const char *pattern);
bool pp_watch_is_used(void);
/* Marks the function that starts at `entry` as watched, if a pattern names it. */
void pp_watch_consider(struct pp_function *function, Addr entry);

/* For the top frame. False if no iteration began. */
bool pp_watch_begin(struct pp_function *function);
void pp_watch_end(const struct pp_function *function, bool returned);

#endif
