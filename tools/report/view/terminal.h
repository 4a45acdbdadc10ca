/* SPDX-License-Identifier: MIT */
/* Lines, paragraphs and tables that fit a terminal. All text must be safe: see fmt.h. */
#ifndef REPORT_TERMINAL_H
#define REPORT_TERMINAL_H

#include <stdio.h>

#include "wording.h"

enum { TERMINAL_COLUMNS = 100 };

/* Wraps `text` behind `lead`, and indents further lines as far. */
void print_paragraph(FILE *out, const char *lead, const char *text);
/* Takes users' raw text. */
void print_warnings(FILE *out, const GPtrArray *warnings);

/* A letter for each column: `l` and `r` align it, and `L` is also cut to make the table fit.
 * `T` is an `L` of tags, cut between them. A column with nothing below its heading is left out. */
struct table *table_new(const char *columns);
/* One cell for each column; the first row is the heading. */
void table_row(struct table *table, ...);
/* Frees the table. */
void table_print(struct table *table, FILE *out, int indent);

#endif
