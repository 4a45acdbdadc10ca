/* SPDX-License-Identifier: MIT */
/* The two views of `compare`. */
#ifndef REPORT_COMPARE_VIEWS_H
#define REPORT_COMPARE_VIEWS_H

#include <stdio.h>

#include "tools/report/analysis/verdict.h"

/* `only` is a region's name, or NULL for all. */
void compare_json(FILE *out, const struct comparison *comparison, const char *only);
void compare_text(FILE *out, const struct comparison *comparison, const char *only);

#endif
