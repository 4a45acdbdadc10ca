/* SPDX-License-Identifier: MIT */
/* A comparison's verdict on a real peak, and its evidence, in words. Results are as in fmt.h. */
#ifndef REPORT_VERDICT_TEXT_H
#define REPORT_VERDICT_TEXT_H

#include "tools/report/analysis/verdict.h"
#include "wording.h"

struct judged_peak {
    const struct comparison *comparison;
    const struct region_comparison *region;
    const struct real_peak *peak;
    struct weighing weighing;
    struct explanation *explanation; /* of the extra work, or NULL; the caller frees it */
};

struct judged_peak judged_peak_new(const struct comparison *comparison,
                                   const struct region_comparison *region,
                                   const struct real_peak *peak);
/* Whether the extra work is worth explaining. */
bool work_is_of_note(const struct judged_peak *subject);

/* Empty unless it is positive. */
const char *fmt_ratio(double ratio);
const char *fmt_real_cost(const struct judged_peak *subject);
/* "iteration 7 on ... took 3 ms = 9x the median, with only the usual work" */
const char *fmt_verdict(const struct judged_peak *subject);
/* In a word or two, for a table. */
const char *fmt_verdict_reason(const struct judged_peak *subject);
/* May be empty. */
const char *fmt_verdict_cause(const struct judged_peak *subject);
/* Or NULL. */
const char *fmt_verdict_advice(const struct judged_peak *subject);

#endif
