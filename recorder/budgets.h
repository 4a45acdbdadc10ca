/* SPDX-License-Identifier: MIT */
/* Judging an iteration by its budgets. It is all in integers, so the program's floating-point flags
 * stay as they are. */
#ifndef PP_BUDGETS_H
#define PP_BUDGETS_H

#include "ranked.h"
#include "recorder/capture/region.h"

/* At its end: lowers `limits` to what its tags allow, and tells `detail` the tightest. */
void pp_limits_settle(struct pp_limits *limits, struct pp_detail *detail);
void pp_limits_count(const struct pp_limits *limits, const uint64_t *values,
                     struct pp_metric_figures *metrics);

#endif
