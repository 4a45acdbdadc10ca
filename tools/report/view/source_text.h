/* SPDX-License-Identifier: MIT */
/* Annotated source as people read it. Results are as in fmt.h. */
#ifndef REPORT_SOURCE_TEXT_H
#define REPORT_SOURCE_TEXT_H

#include "tools/report/analysis/annotation.h"
#include "wording.h"

enum { CONTEXT_LINES = 2 };

/* With its tabs as blanks, and cut if it is very long. */
const char *fmt_source_line(const char *raw);
/* The frame's line, short and with no indent; NULL if it cannot be trusted. */
const char *fmt_quoted_line(const struct frame *frame, const struct location *place);
/* "push_back and more"; empty if the line calls nothing. */
const char *fmt_callees_of(const struct annotated_line *line);
/* Why a peak has no lines, and how to get them. */
const char *advice_for_lines(const struct peak *peak);

#endif
