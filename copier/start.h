/* SPDX-License-Identifier: MIT */
/* Starts the program of copier/main.c where the host cannot see it. */
#ifndef PP_COPIER_START_H
#define PP_COPIER_START_H

#include "base/compiler.h"

/* Sees to it that a copier serves the files of `folder` whose names start with `prefix`; false,
 * after a warning, if none does. One that `lingers` waits a while for further processes. The caller
 * holds the lock. Safe in a signal handler. */
bool pp_copier_start(const char *folder, const char *prefix, uint64_t run_id, bool lingers);

#endif
