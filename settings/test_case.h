/* SPDX-License-Identifier: MIT */
/* The case that a process belongs to. Its arguments may hold secrets, so only a digest is kept. */
#ifndef PP_TEST_CASE_H
#define PP_TEST_CASE_H

#include "format/format.h"

/* Either is called once, before the program can change its arguments or its folder.
 * The kernel's copy is in their first order, even once getopt() has sorted them. */
void pp_case_note_arguments(char *const *arguments);
void pp_case_note_command_line(void);
/* PEAKPROF_CASE, or else the program's name and the digest. */
void pp_case_name(char name[PP_CASE_SIZE]);
/* Tells apart the tests that share a case: a digest of the whole command, its folder, environment
 * and any file on standard input. Repeats of a command have the same, and a forked child keeps its
 * parent's. 0 with PEAKPROF_CASE, which says what is one test. */
uint64_t pp_case_variant(void);
/* Once it has read something from standard input. Until then a pipe says nothing: make gives its
 * own to whichever job starts first, and an empty one to the others. */
uint64_t pp_case_variant_with_input(uint64_t variant);

#endif
