/* SPDX-License-Identifier: MIT */
/* What ran in one iteration, or in the mean of several: by call site and by line. */
#ifndef REPORT_PROFILE_H
#define REPORT_PROFILE_H

#include "model.h"

/* Its figures are sums, and its costs may be samples. The factors turn them into one iteration's
 * costs in the primary metric. */
struct profile {
    struct node *sites; /* with `total`, `self` and `calls` */
    GHashTable *lines;  /* struct line_cost, or NULL */
    bool sampled;
    uint64_t iterations;
    double cost_factor;
    double line_cost_factor;
    double line_runs_factor;
    double scale; /* of a reference that was brought to a miss's size, as the factors are; or 0 */
    /* Of a text baseline: it has only `trees` and `by_own_line`, and lines that cost up to `floor`
     * may be missing. `lines` is empty, if it had any. */
    bool is_outline;
    double floor;
    /* What the analysis has derived so far. */
    struct node *trees[2];
    GHashTable *by_own_line;
};

/* An iteration of a baseline. */
struct whole_profile {
    uint64_t iteration;
    uint64_t cost;
    bool is_on_other_thread; /* than the one that it is compared with, as far as is known */
    struct profile *profile;
};

/* What a region of a text baseline has in place of its histogram, hazards, peaks and trees. */
struct outline {
    uint64_t p99;
    GPtrArray *hazard_sites;
    GPtrArray *iterations; /* struct whole_profile */
    struct profile *mean;  /* or NULL */
};

/* model.c. An array that owns them. */
GPtrArray *whole_profiles_new(void);

/* Each is NULL if there is no tree. */
struct profile *profile_of_peak(const struct peak *peak);
struct profile *profile_of_mean(const struct region *region);
/* The mean without the outliers and the worst. The region owns it. */
struct profile *region_typical(const struct region *region);
/* What a peak is explained against: for a miss with a size of its own, iterations of that size;
 * else the typical one. The peak or the region owns it. */
struct profile *peak_reference(const struct region *region, const struct peak *peak);

/* Turns a sum of calls into one iteration's. */
static inline double profile_calls(const struct profile *profile, double calls)
{
    return (profile->scale > 0 ? calls * profile->scale : calls) /
           (double)MAX(profile->iterations, 1);
}

typedef struct profile Profile;             /* for g_autoptr */
void profile_free(struct profile *profile); /* model.c */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

/* Iterations that cost more are outliers. */
uint64_t region_fence(const struct region *region);
/* A new array of each iteration that is kept whole, once, costliest first. Where one is stored as a
 * spike too, it is that. */
GPtrArray *region_whole_iterations(const struct region *region);

#endif
