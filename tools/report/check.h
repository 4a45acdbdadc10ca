/* SPDX-License-Identifier: MIT */
/* A capture held against budgets and a baseline: the rules, the findings and their views. */
#ifndef REPORT_CHECK_H
#define REPORT_CHECK_H

#include <stdio.h>

#include "explain.h"

enum statistic { STATISTIC_MAX, STATISTIC_P99, STATISTIC_MEAN, STATISTIC_COUNT };

struct budget {
    const char *region; /* interned */
    uint32_t metric;
    uint64_t limit;
};

struct rules {
    const struct capture *baseline; /* or NULL */
    uint64_t max_growth;            /* in millionths */
    bool on[STATISTIC_COUNT];
    GArray *budgets;    /* struct budget */
    GPtrArray *regions; /* interned names; empty for all */
    bool allow_incomplete;
};

enum test {
    TEST_COMPLETE,       /* of the run; the rest are of a region */
    TEST_PRESENT,        /* found only where it fails */
    TEST_BUDGET,         /* from the command line */
    TEST_PROGRAM_BUDGET, /* from the capture, where it may have changed during the run */
    TEST_GROWTH,
};

enum outcome { OUTCOME_FAILED, OUTCOME_PASSED, OUTCOME_SKIPPED, OUTCOME_COUNT };

struct finding {
    enum test test;
    enum outcome outcome;
    const char *region; /* NULL for TEST_COMPLETE */
    enum statistic statistic;
    const char *metric;              /* NULL if the finding has no figures */
    long double value;               /* holds any count exactly */
    long double reference;           /* the budget, or the baseline's value */
    uint64_t over_budget;            /* iterations; TEST_PROGRAM_BUDGET only */
    const struct peak *peak;         /* the iteration that failed, or NULL */
    struct explanation *explanation; /* or NULL */
    const struct peak *against;      /* the baseline's iteration in `explanation`, or NULL */
};

struct check {
    const struct capture *capture;
    const struct rules *rules;
    GPtrArray *findings; /* struct finding, failures first */
    guint outcomes[OUTCOME_COUNT];
    GPtrArray *warnings; /* const char */
};

/* check.c */
struct check *check_new(const struct capture *capture, const struct rules *rules);
void check_free(struct check *check);
/* Against the reference: 0.02 is 2% more. Infinite if that is 0 and the value is not. */
double finding_growth(const struct finding *finding);
/* As on the command line and in JSON; NULL-ended. */
extern const char *const statistic_names[];

/* check_text.c. As in wording.h. */
/* "FAILED: 1 of 3 checks" */
const char *say_result(const struct check *check);
/* "worst case growth" */
const char *say_test(const struct finding *finding);
/* "worst case grew 3.0%, from ... to ...; the limit is 2%" */
const char *say_finding(const struct check *check, const struct finding *finding);
/* A finding as a row of a table. Cells that do not apply are empty. */
struct finding_cells {
    const char *outcome;
    const char *test;
    const char *value;
    const char *reference;
    const char *metric; /* empty for time, whose figures carry their unit */
    const char *change;
};
struct finding_cells say_cells(const struct finding *finding);
/* Whole lines, as on a terminal: where and why it failed; the sources and warnings. */
const char *say_failure_lines(const struct check *check, const struct finding *finding);
const char *say_footer_lines(const struct check *check);

void check_text(FILE *out, const struct check *check);
void check_json(FILE *out, const struct check *check);
void check_markdown(FILE *out, const struct check *check);
void check_junit(FILE *out, const struct check *check);

#endif
