/* SPDX-License-Identifier: MIT */
#include "region_runs.h"

#include "recorder/capture/incidents.h"
#include "recorder/capture/session.h"
#include "recorder/capture/store.h"

enum { PAGE_STRETCHES = 256, PAGE_STEPS = 6 * PAGE_STRETCHES };

/* The child of a fork has a capture of its own, which lacks them all. */
static struct {
    struct pp_stretches_record *page;
    uint64_t process;
    uint32_t serial;
} capture;

static bool has_room(uint32_t steps)
{
    if (capture.page && capture.page->stretches.count < PAGE_STRETCHES &&
        capture.page->steps.count + steps <= PAGE_STEPS)
        return true;
    struct pp_stretches_record layout = {.divisor = pp_driver.primary_divisor};
    size_t size = sizeof(layout);
    layout.stretches = pp_array_append(&size, sizeof(struct pp_stretch), PAGE_STRETCHES);
    layout.steps =
        pp_array_append(&size, sizeof(struct pp_stretch_step), PP_MAX(steps, PAGE_STEPS));
    layout.stretches.count = layout.steps.count = 0;
    if ((capture.page = PP_STORE_ADD(layout, size)))
        pp_store_publish(&capture.page->section, PP_SECTION_STRETCHES);
    return capture.page != NULL;
}

static PP_NOINLINE void store(uint64_t number, const struct pp_region *region)
{
    if (!capture.serial || capture.process != pp_session.description.process_id) {
        capture.process = pp_session.description.process_id;
        capture.page = NULL;
        capture.serial++;
    }
    struct pp_known_stretch *stretch = pp_stretch_known(number);
    if (stretch->stored_in == capture.serial)
        return;
    if (!has_room(stretch->head.step_count)) {
        pp_incident(PP_NO_MEMORY, region);
        return;
    }
    struct pp_stretches_record *page = capture.page;
    __builtin_memcpy((struct pp_stretch_step *)PP_ITEMS(page, steps) + page->steps.count,
                     stretch->steps, stretch->head.step_count * sizeof(*stretch->steps));
    ((struct pp_stretch *)PP_ITEMS(page, stretches))[page->stretches.count] = stretch->head;
    PP_PUBLISH(page->steps.count, page->steps.count + stretch->head.step_count);
    PP_PUBLISH(page->stretches.count, page->stretches.count + 1);
    stretch->stored_in = capture.serial;
}

void pp_stretches_store(const struct pp_ran *ran, const struct pp_region *region)
{
    for (uint32_t i = 0; i < ran->count; i++)
        store(ran->items[i].stretch, region);
}

/* Not by the record's offset, which would cost a cache line for each page. */
PP_INLINE struct pp_stretch_totals *totals_of(struct pp_runs_record *page)
{
    return (void *)(page + 1);
}

PP_INLINE struct pp_runs_record *page_of(const struct pp_region_runs *runs, uint64_t stretch)
{
    uint64_t index = stretch / PP_RUNS_PAGE_STRETCHES;
    return PP_LIKELY(index < runs->page_count) ? runs->pages[index] : NULL;
}

static PP_NOINLINE struct pp_runs_record *add_page(struct pp_region_runs *runs,
                                                   const struct pp_region *region, uint64_t stretch)
{
    size_t index = (size_t)(stretch / PP_RUNS_PAGE_STRETCHES);
    if (index >= runs->page_count) {
        size_t count = index + index / 4 + 1;
        PP_RESIZE(runs->pages, count);
        while (runs->page_count < count)
            runs->pages[runs->page_count++] = NULL;
    }
    struct pp_runs_record layout = {.epoch = pp_session.epoch,
                                    .region = region->record->section.id,
                                    .first = (uint32_t)index * PP_RUNS_PAGE_STRETCHES};
    size_t size = sizeof(layout);
    layout.totals =
        pp_array_append(&size, sizeof(struct pp_stretch_totals), PP_RUNS_PAGE_STRETCHES);
    if ((runs->pages[index] = PP_STORE_ADD(layout, size)))
        pp_store_publish(&runs->pages[index]->section, PP_SECTION_RUNS);
    else
        pp_incident(PP_NO_MEMORY, region);
    return runs->pages[index];
}

void pp_region_runs_add(struct pp_region_runs *runs, const struct pp_region *region,
                        const struct pp_ran *ran, bool left_out)
{
    uint64_t iteration = ++runs->iterations;
    const struct pp_stretch_runs *end = ran->items + ran->count;
    for (const struct pp_stretch_runs *item = ran->items; item < end; item++) {
        struct pp_runs_record *page = page_of(runs, item->stretch);
        if (PP_UNLIKELY(!page) && !(page = add_page(runs, region, item->stretch)))
            continue;
        struct pp_stretch_totals *totals = totals_of(page) + item->stretch % PP_RUNS_PAGE_STRETCHES;
        if (PP_UNLIKELY(!totals->iterations))
            store(item->stretch, region);
        totals->runs += item->runs;
        if (left_out)
            totals->left_out_runs += item->runs;
        totals->iterations += totals->last_iteration != iteration;
        totals->last_iteration = iteration;
    }
}

int64_t pp_region_runs_typical(const struct pp_region_runs *runs, uint64_t stretch)
{
    struct pp_runs_record *page = page_of(runs, stretch);
    if (!page)
        return 0;
    const struct pp_stretch_totals *totals = totals_of(page) + stretch % PP_RUNS_PAGE_STRETCHES;
    return (int64_t)(totals->runs - totals->left_out_runs);
}

void pp_region_runs_leave_all_out(struct pp_region_runs *runs)
{
    for (size_t i = 0; i < runs->page_count; i++)
        for (size_t k = 0; runs->pages[i] && k < PP_RUNS_PAGE_STRETCHES; k++)
            totals_of(runs->pages[i])[k].left_out_runs = totals_of(runs->pages[i])[k].runs;
}

void pp_region_runs_restart(struct pp_region_runs *runs)
{
    for (size_t i = 0; i < runs->page_count; i++) {
        if (!runs->pages[i])
            continue;
        __builtin_memset(totals_of(runs->pages[i]), 0,
                         PP_RUNS_PAGE_STRETCHES * sizeof(struct pp_stretch_totals));
        PP_PUBLISH(runs->pages[i]->epoch, pp_session.epoch);
    }
}
