/* SPDX-License-Identifier: MIT */
/* How stock callgrind was started. */
#ifndef PP_CALLGRIND_OPTIONS_H
#define PP_CALLGRIND_OPTIONS_H

/* What follows `prefix`, such as "--log-file=", in the last option that has it; or NULL. */
const char *pp_callgrind_option(const char *prefix);
/* By default callgrind adds up all threads, and no request changes that. So a program that may
 * start one is started again with --separate-threads=yes. Returns if it is not. */
void pp_callgrind_restart(char **arguments);

#endif
