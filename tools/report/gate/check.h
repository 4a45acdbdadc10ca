/* SPDX-License-Identifier: MIT */
/* A capture held against budgets and a baseline: the rules and the findings. */
#ifndef REPORT_CHECK_H
#define REPORT_CHECK_H

#include "tools/report/analysis/explain.h"
#include "tools/report/model/hazards.h"

enum statistic {
    STATISTIC_MAX,
    STATISTIC_P99,
    STATISTIC_MEAN,
    STATISTIC_INTERVAL,
    STATISTIC_COUNT
};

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
    bool forbids[PP_HAZARD_KINDS];
    bool forbids_new;
    char **allowed; /* functions; may be NULL */
};

enum test {
    /* These four are found only where they fail. */
    TEST_COMPLETE,
    TEST_AS_ASKED,       /* a budget, model or setting was not applied */
    TEST_WHOLE,          /* an iteration may be missing */
    TEST_PRESENT,        /* a region, or with none a case */
    TEST_BUDGET,         /* from the command line */
    TEST_PROGRAM_BUDGET, /* from the capture, where it may have changed during the run */
    TEST_GROWTH,
    TEST_HAZARDS,
    TEST_NEW_HAZARDS,
    TEST_NEW_WAITS, /* system calls that can wait; found only where it fails */
};

enum outcome { OUTCOME_FAILED, OUTCOME_PASSED, OUTCOME_SKIPPED, OUTCOME_COUNT };

struct finding {
    enum test test;
    enum outcome outcome;
    const char *region;    /* NULL for the run as a whole */
    const char *test_case; /* NULL if it is unknown, or of several */
    bool in_baseline;
    const char *reason; /* of TEST_AS_ASKED and TEST_WHOLE, in the words of a warning */
    enum statistic statistic;
    const char *metric;      /* NULL if the finding has no figures */
    long double value;       /* holds any count exactly */
    long double reference;   /* the budget, or the baseline's value */
    uint64_t over_budget;    /* iterations; TEST_PROGRAM_BUDGET only */
    bool budgets_vary;       /* likewise; the figures are then those of the tightest iteration */
    uint64_t late_iteration; /* that ended the longest interval; STATISTIC_INTERVAL only */
    guint variant;           /* from 1, by cost; 0 if it is of the whole case */
    guint variants;
    const struct peak *peak;             /* the iteration that failed, or NULL */
    struct explanation *explanations[2]; /* by enum detail; or NULL */
    bool is_against_iteration;           /* of the baseline; else they are against its mean */
    uint64_t against_iteration;
    uint64_t against_cost;
    const struct region *measured; /* of `peak` */
    GPtrArray *hazards;            /* struct hazard, of the tests for those; else NULL */
    bool is_ambiguous;             /* only some of them are new */
};

struct check {
    const struct capture *capture;
    const struct rules *rules;
    GPtrArray *findings; /* struct finding, failures first */
    guint outcomes[OUTCOME_COUNT];
    GPtrArray *notices;  /* struct finding: new hazards that fail nothing */
    GPtrArray *warnings; /* const char */
    /* struct finding, not owned: gains that leave room for a regression, the largest first. */
    GPtrArray *gains;
};

/* With a baseline, the two have been through captures_pair_cases(). */
struct check *check_new(const struct capture *capture, const struct rules *rules);
/* Its failures are the reasons why `rules->baseline` cannot be one. */
struct check *check_of_baseline(const struct rules *rules);
void check_free(struct check *check);
/* Against the reference: 0.02 is 2% more. Infinite if that is 0 and the value is not. */
double finding_growth(const struct finding *finding);
/* As on the command line and in JSON; NULL-ended. */
extern const char *const statistic_names[];

#endif
