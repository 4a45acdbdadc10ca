/* SPDX-License-Identifier: MIT */
#include "callers.h"

#include "base/host.h"
#include "base/memory.h"
#include "recorder/capture/incidents.h"
#include "recorder/capture/store.h"

enum { BUCKETS = 32, MAX_CALLERS = 1024 };

struct caller {
    struct caller *next;
    struct pp_caller_record *record;
};

struct pp_callers {
    const struct pp_region *region;
    uint32_t row;
    uint32_t count;
    struct caller *buckets[BUCKETS];
};

struct pp_callers *pp_callers_create(const struct pp_region *region, uint32_t row)
{
    struct pp_callers *callers = pp_allocate(sizeof(*callers));
    if (callers)
        *callers = (struct pp_callers){.region = region, .row = row};
    return callers;
}

void pp_callers_clear(struct pp_callers *callers)
{
    for (size_t i = 0; i < BUCKETS; i++)
        for (struct caller *caller = callers->buckets[i]; caller; caller = caller->next)
            caller->record->figures = (struct pp_figures){0};
}

static struct pp_figures *find(struct pp_callers *callers, uint32_t stack)
{
    struct caller **bucket = &callers->buckets[stack % BUCKETS];
    for (struct caller *caller = *bucket; caller; caller = caller->next)
        if (caller->record->stack == stack)
            return &caller->record->figures;
    if (stack && callers->count >= MAX_CALLERS)
        return NULL;
    struct pp_caller_record layout = {.row = callers->row, .stack = stack};
    pp_host_lock();
    struct caller *caller = pp_allocate(sizeof(*caller));
    struct pp_caller_record *record = caller ? PP_STORE_ADD(layout, sizeof(layout)) : NULL;
    pp_host_unlock();
    if (!record)
        return NULL;
    pp_store_publish(&record->section, PP_SECTION_CALLER);
    *caller = (struct caller){*bucket, record};
    *bucket = caller;
    callers->count++;
    return &record->figures;
}

static void merge(struct pp_callers *callers, uint32_t stack, const struct pp_figures *figures)
{
    struct pp_figures *into = find(callers, stack);
    if (!into) {
        pp_incident(PP_TOO_MANY_CALLERS, callers->region);
        into = find(callers, 0);
    }
    if (into)
        pp_figures_merge(into, figures);
}

void pp_callers_add(struct pp_callers *callers, uint32_t stack, uint64_t cost)
{
    struct pp_figures one = {0};
    pp_figures_add(&one, cost);
    merge(callers, stack, &one);
}

void pp_callers_fold(struct pp_callers *into, const struct pp_callers *from)
{
    for (size_t i = 0; i < BUCKETS; i++)
        for (const struct caller *caller = from->buckets[i]; caller; caller = caller->next)
            if (caller->record->figures.count)
                merge(into, caller->record->stack, &caller->record->figures);
}
