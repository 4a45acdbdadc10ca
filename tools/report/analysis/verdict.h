/* SPDX-License-Identifier: MIT */
/* The reasoning behind a comparison's verdicts. */
#ifndef REPORT_VERDICT_H
#define REPORT_VERDICT_H

#include "comparison.h"

/* A real peak against the usual iteration of each run. */
struct weighing {
    int metric;        /* the real one in which it is a peak */
    double real_ratio; /* 0 where there is no usual iteration */
    double work_ratio; /* exactly 1 for the usual work, as far as the histogram can tell */
    bool is_waiting;   /* the real excess is time in the program's own system calls */
    double share;      /* of the real excess, that the extra work explains at the usual pace */
    /* Much of the real excess may be the kernel's work, if the iteration made a system call. */
    bool may_be_in_kernel;
};

/* The same thread in the other run's region, or NULL. */
const struct thread *twin_thread(const struct region *region, const struct thread *thread);
struct weighing weigh_peak(const struct comparison *comparison,
                           const struct region_comparison *region, const struct real_peak *peak);
enum verdict verdict_of(const struct real_peak *peak, const struct weighing *weighing);
const char *verdict_name(enum verdict verdict);
/* Mean `real_metric` for each instruction; NAN unless both were measured. */
double real_per_instruction(const struct comparison *comparison,
                            const struct region_comparison *region, const char *real_metric);

#endif
