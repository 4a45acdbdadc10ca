/* SPDX-License-Identifier: MIT */
/* Budgets and misses in words. Results are as in fmt.h. */
#ifndef REPORT_BUDGET_TEXT_H
#define REPORT_BUDGET_TEXT_H

#include "wording.h"

/* "250 us", "20 us for each of frames", "320 us to 10.2 ms" */
const char *fmt_budget_of(const struct capture *capture, const struct region *region,
                          uint32_t metric);
/* "4.0x its budget of 320 us", of one that has a budget. */
const char *fmt_against_budget(const struct capture *capture, const struct peak *peak);
/* What peak_reference() is: "a typical iteration", "an iteration of its size". */
const char *fmt_peak_reference(const struct region *region, const struct peak *peak);

#endif
