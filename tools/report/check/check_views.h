/* SPDX-License-Identifier: MIT */
/* The views of `check`. */
#ifndef REPORT_CHECK_VIEWS_H
#define REPORT_CHECK_VIEWS_H

#include <stdio.h>

#include "tools/report/gate/check.h"

/* findings_text.c. As in fmt.h. */
/* "FAILED: 1 of 3 checks" */
const char *fmt_result(const struct check *check);
bool has_several_cases(const struct check *check);
/* Empty unless there are several. */
const char *fmt_case(const struct check *check, const struct finding *finding);
/* A large suite's table leaves out what passed unchanged, and a sentence counts those. */
bool has_row(const struct check *check, const struct finding *finding);
const char *fmt_rowless(const struct check *check);
/* "worst case growth" */
const char *fmt_test(const struct finding *finding);
/* "worst case grew 3.0%, from ... to ...; the limit is 2%" */
const char *fmt_finding(const struct check *check, const struct finding *finding);
/* A finding as a row of a table. Cells that do not apply are empty. */
struct finding_cells {
    const char *outcome;
    const char *test;
    const char *value;
    const char *reference;
    const char *metric; /* empty for time, whose figures carry their unit */
    const char *change;
};
struct finding_cells fmt_cells(const struct finding *finding);
/* "a typical iteration", or what else its peak is set against. */
const char *fmt_usual(const struct finding *finding);
/* "the excess over a typical iteration" */
const char *fmt_reference(const struct finding *finding);
/* "step", "step in parse", "parse" or nothing. */
const char *fmt_place(const struct check *check, const struct finding *finding);
/* How much growth passes. */
const char *fmt_allowance(const struct rules *rules);
/* The advice for a check that has any. */
const char *fmt_gains(const struct check *check);

/* check_text.c. Whole lines, as on a terminal: where and why it failed; the sources and warnings.
 */
const char *fmt_failure_lines(const struct check *check, const struct finding *finding);
const char *fmt_footer_lines(const struct check *check);

void check_text(FILE *out, const struct check *check);
void check_json(FILE *out, const struct check *check);
void check_markdown(FILE *out, const struct check *check);
void check_junit(FILE *out, const struct check *check);

#endif
