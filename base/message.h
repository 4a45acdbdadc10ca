/* SPDX-License-Identifier: MIT */
/* Telling the user. Formats are limited to %s, %d, %u, %llu and %llx, which both hosts know. */
#ifndef PP_MESSAGE_H
#define PP_MESSAGE_H

#include "compiler.h"

/* False if the text was cut. */
bool pp_format(char *buffer, size_t size, const char *format, ...) PP_PRINTF(3, 4);

/* One line on stderr. */
void pp_say(const char *format, ...) PP_PRINTF(1, 2);
/* A warning in the capture. */
void pp_note(const char *format, ...) PP_PRINTF(1, 2);
/* Both. A warning that was already given is not repeated. */
void pp_warn(const char *format, ...) PP_PRINTF(1, 2);

/* Puts the warnings so far into a capture that has just been opened. */
void pp_warnings_record(void);

#endif
