/* SPDX-License-Identifier: MIT */
/* Tells the planner of each program that the process starts, since one that takes no hooks cannot
 * tell so itself. */
#ifndef PP_CHILDREN_H
#define PP_CHILDREN_H

void pp_children_start(const char *folder);
/* Takes no lock and writes only to its stack: this may be the child of a vfork. */
void pp_children_note_exec(const char *path, const char *const *environment);

#endif
