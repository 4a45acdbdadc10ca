/* SPDX-License-Identifier: MIT */
/* The capture's path, which holds a packed copy of the live file from the start. Callers hold the
 * host's lock unless it says otherwise. */
#ifndef PP_OUTPUT_H
#define PP_OUTPUT_H

#include "format/format.h"

/* Starts the live file, and says who this process is. */
const struct pp_owner_record *pp_output_prepare(void);
/* Once `process` is the store's one section: takes a path that is nobody else's, and sees to it
 * that the run has a copier. A forked child never takes its parent's path. */
void pp_output_begin(struct pp_process_record *process);
/* Brings the copy up to date, before an exec that may fail. */
void pp_output_save(void);
/* Writes the last copy, and returns the path to show, or NULL. */
const char *pp_output_finish(bool orderly);

/* Writes a dump to `path`, whole or not at all; 0 or a negative errno. Needs no lock. */
int pp_output_write(const char *path);

#endif
