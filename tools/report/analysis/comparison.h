/* SPDX-License-Identifier: MIT */
/* A deterministic capture against a real one of the same program. */
#ifndef REPORT_COMPARISON_H
#define REPORT_COMPARISON_H

#include "tools/report/model/model.h"

/* One iteration's cost in both runs. */
struct pair {
    const struct thread *thread; /* of the real run */
    uint64_t iteration;
    uint64_t deterministic;
    uint64_t real;
};

enum verdict { VERDICT_UNKNOWN, VERDICT_CODE, VERDICT_MACHINE, VERDICT_WAITING };

struct real_peak {
    const struct peak *real;
    const struct peak *twin; /* the same iteration kept whole in the other run, or NULL */
    bool paired;             /* if not, `deterministic` is only an upper bound */
    uint64_t deterministic;
    enum verdict verdict;
    /* The system calls for which it is unknown, or NULL. Empty if the counted run sees none. */
    GPtrArray *uncounted_calls;
};

static inline bool work_is_weighed(const struct real_peak *peak)
{
    return peak->verdict != VERDICT_UNKNOWN || peak->uncounted_calls;
}

struct region_comparison {
    const struct region *deterministic;
    const struct region *real;
    GArray *pairs;      /* struct pair: every iteration that both runs logged or kept */
    bool mixed;         /* some thread stands for several, and is not paired */
    bool from_logs;     /* else the pairs are only peaks */
    double correlation; /* Pearson's; NAN with no logs, or where one side never varies */
    bool same_peak;
    GArray *real_peaks; /* struct real_peak, costliest first */
};

struct comparison {
    const struct capture *deterministic;
    const struct capture *real;
    GPtrArray *regions;  /* struct region_comparison: those that ran in both */
    GPtrArray *warnings; /* const char */
};

/* Takes the captures in either order; fails unless exactly one was made under Valgrind. */
struct comparison *comparison_new(const struct capture *first, const struct capture *second,
                                  GError **error);
void comparison_free(struct comparison *comparison);

#endif
