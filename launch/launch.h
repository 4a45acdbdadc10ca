/* SPDX-License-Identifier: MIT */
/* Starting a program under our Valgrind tool, for the library and for peakprof-run. */
#ifndef PP_LAUNCH_H
#define PP_LAUNCH_H

#include <limits.h>
#include <stdbool.h>

struct pp_launch {
    char valgrind[PATH_MAX];
    char tool_folder[PATH_MAX]; /* the value for VALGRIND_LIB */
    char problem[PATH_MAX + 256];
};

/* Valgrind's options for every run under the tool, ended by NULL. */
extern const char *const pp_launch_options[];

/* The path of Valgrind's launcher. */
const char *pp_launch_valgrind(void);
/* Looks for the tool beside `own_file`, then where it was installed. False if it cannot start;
 * `problem` says why, and may also hold a doubt about a launch that can go ahead. */
bool pp_launch_prepare(struct pp_launch *launch, const char *own_file);

#endif
