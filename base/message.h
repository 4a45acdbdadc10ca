/* SPDX-License-Identifier: MIT */
/* Telling the user. Formats are limited to %s, %d, %u, %llu and %llx, which both hosts know. */
#ifndef PP_MESSAGE_H
#define PP_MESSAGE_H

#include "compiler.h"

/* False if the text was cut. */
bool pp_format(char *buffer, size_t size, const char *format, ...) PP_PRINTF(3, 4);

/* One line on stderr. */
void pp_print(const char *format, ...) PP_PRINTF(1, 2);
/* A warning for the capture; `code` is an enum pp_warning. */
void pp_note(unsigned code, const char *format, ...) PP_PRINTF(2, 3);
/* Both. A warning that was already given is not repeated. */
void pp_warn(unsigned code, const char *format, ...) PP_PRINTF(2, 3);

enum { PP_TOO_MANY_WARNINGS = 15 };

/* Hands the warnings so far, and each later one, to `record`, which may be NULL. Under the lock. */
void pp_warnings_send_to(void (*record)(unsigned code, const char *text));

#endif
