/* SPDX-License-Identifier: MIT */
#ifndef PP_STDERR_H
#define PP_STDERR_H

/* Messages go to this stderr, or to a log that takes its place, and to nothing else. */
void pp_stderr_note(void);

#endif
