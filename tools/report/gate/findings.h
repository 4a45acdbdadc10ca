/* SPDX-License-Identifier: MIT */
/* What the parts of the gate share. */
#ifndef REPORT_FINDINGS_H
#define REPORT_FINDINGS_H

#include "check.h"
#include "tools/report/model/budgets.h"
#include "tools/report/model/cases.h"
#include "tools/report/util/fmt.h"
#include "tools/report/util/intern.h"

/* findings.c */
struct finding *check_add(struct check *check, struct finding finding);
/* A failure for what `capture` lacks. `region` may be NULL. */
void check_stop(struct check *check, const struct capture *capture, enum test test,
                const struct region *region, const char *reason);
void check_warn(struct check *check, const char *text);
void forget_explanations(struct finding *finding);
bool is_chosen(const struct rules *rules, const char *name);
long double value_of(const struct region *region, uint32_t metric, enum statistic statistic);
bool grew_too_much(const struct rules *rules, long double value, long double before);
/* NULL if the worst in this metric was not kept whole. */
const struct peak *worst_peak(const struct region *region, uint32_t metric);

/* wholeness.c */
void check_gaps(struct check *check, const struct capture *capture);
void check_presence(struct check *check);
/* `region` may be NULL. */
void require_metric(struct check *check, const struct capture *capture, const struct region *region,
                    uint32_t metric);

/* variants.c. Adds only a failure. */
void check_variants(struct check *check, const struct region *region,
                    const struct region *baseline);

/* growth.c */
void warn_of_baseline(struct check *check);
void check_against_baseline(struct check *check, const struct region *region);
/* `limit` is a budget, or else `baseline` is given. */
void check_interval(struct check *check, const struct region *region, const struct region *baseline,
                    uint64_t limit);

#endif
