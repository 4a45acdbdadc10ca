/* SPDX-License-Identifier: MIT */
/* Regions by name, and their budgets. */
#ifndef PP_REGION_H
#define PP_REGION_H

#include "base/text.h"
#include "format/format.h"

enum {
    PP_MAX_REGIONS = 4096,
    PP_MAX_REGION_NAME = 16384,
    /* What a name that cannot be measured gets; calls on it do nothing. */
    PP_NO_REGION = PP_MAX_REGIONS,
};

struct pp_budget;
struct pp_row;

struct pp_region {
    uint32_t index;
    bool has_settings;
    bool has_had_budget;
    uint64_t budgets[PP_MAX_METRICS];
    const struct pp_budget *rates[PP_MAX_METRICS]; /* for each unit of a tag; or NULL */
    struct pp_region_record *record;               /* NULL until the capture has it */
    struct pp_row *rows;
    struct pp_row *unused_rows;
    struct pp_row *ended_threads;
    struct pp_region *next_in_bucket;
    void *host_data;
    char unmeasured_budget[PP_BUDGET_METRIC_SIZE];
    char name[];
};

/* Lock-free for a known name. */
uint32_t pp_region_index(const char *name);
/* NULL for PP_NO_REGION and for an index that was never handed out. */
struct pp_region *pp_region_at(size_t index);
uint32_t pp_region_count(void);
/* Puts the region into the capture, opening that if need be. Takes the lock. */
bool pp_region_record(struct pp_region *region);
/* Lock-free; 0 or a negative errno. */
int pp_region_set_budget(struct pp_region *region, const char *metric, uint64_t limit);

/* Whether a PEAKPROF_KEEP entry means this region, on the thread of `row` or, for NULL, on any. */
bool pp_region_matches(const struct pp_region *region, struct pp_span where,
                       const struct pp_row_record *row);

/* The budgets that were in force at an iteration's begin. */
struct pp_limits {
    uint64_t by_metric[PP_MAX_METRICS];
};

PP_INLINE void pp_region_read_budgets(const struct pp_region *region, struct pp_limits *limits)
{
    for (size_t i = 0; i < PP_MAX_METRICS; i++)
        limits->by_metric[i] = PP_LOAD(region->budgets[i]);
}

void pp_regions_note_unused_settings(void);
void pp_regions_forget(void);

#endif
