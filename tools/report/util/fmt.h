/* SPDX-License-Identifier: MIT */
/* Numbers and users' text as temporary strings. Results are valid UTF-8 with no control
 * characters, and last until fmt_release(), so they can go straight into a printf. */
#ifndef REPORT_FMT_H
#define REPORT_FMT_H

#include "basics.h"

/* The arguments must be safe already. */
const char *fmt(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Takes `text`, which must be safe too. */
const char *fmt_take(GString *text);
/* Control characters, direction overrides and invalid bytes become \xNN. */
const char *fmt_text(const char *raw);
/* The same within `columns`, with an ellipsis in the middle if need be. */
const char *fmt_within(const char *raw, size_t columns);
/* A function's name: whole if it is short, or else as short_name() gives it, less the outer scopes
 * that do not fit in `columns`. */
const char *fmt_function(const char *raw, size_t columns);
enum { FUNCTION_COLUMNS = 70 };
/* "a", "b" and 3 more; or none. Each raw name is cut to `columns`. */
const char *fmt_names(const GPtrArray *names, guint most, size_t columns);
/* 18,931,129 */
const char *fmt_count(uint64_t count);
/* A mean or a ratio: 0.25, 3.1, 1,200. */
const char *fmt_number(double value);
/* "1 call", "2 calls" */
const char *fmt_plural(uint64_t count, const char *noun);

/* The terminal columns that safe text takes. */
size_t text_columns(const char *text);
/* What follows as much of it as fits in `columns`. */
const char *text_skip_columns(const char *text, size_t columns);

void fmt_release(void);

#endif
