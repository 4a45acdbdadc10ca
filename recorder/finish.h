/* SPDX-License-Identifier: MIT */
/* The ways in which a capture is written out or given up. */
#ifndef PP_FINISH_H
#define PP_FINISH_H

#include <stdbool.h>

/* At exit, or at a death that is not `orderly`: writes the capture, and names it on stderr followed
 * by `remark`. */
void pp_session_finish(bool orderly, const char *remark);
/* Writes a capture now; 0 or a negative errno, after a message. */
int pp_session_dump(const char *pattern);
/* Forgets what was measured so far. */
void pp_session_reset(void);
/* In the child of a fork. Regions keep their names and budgets. */
void pp_session_forget(void);

#endif
