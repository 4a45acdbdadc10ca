/* SPDX-License-Identifier: MIT */
/* The capture's path: a link to the live file while the program runs, a packed file after. */
#ifndef PP_OUTPUT_H
#define PP_OUTPUT_H

#include "base/files.h"

/* Picks a path that no other process is using, and starts the live file. A forked child never
 * takes its parent's path. */
void pp_output_begin(bool forked);
/* Replaces the link with the packed capture, and returns the path to show, or NULL. */
const char *pp_output_finish(void);

/* Writes the packed capture to `path`, whole or not at all; 0 or a negative errno. */
int pp_output_write(const char *path);

#endif
