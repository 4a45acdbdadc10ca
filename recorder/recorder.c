/* SPDX-License-Identifier: MIT */
#include "recorder.h"

#include "base/files.h"
#include "base/message.h"
#include "settings/settings.h"

/* A full stack gives up its middle: the outermost iterations are the costliest of a recursion,
 * and the innermost are the next to end. */
enum { FIRST_EVICTED = PP_MAX_DEPTH / 2, EVICTED = PP_MAX_DEPTH / 4 };

static uint64_t filter_bit(uint32_t region)
{
    return (uint64_t)1 << region % 64;
}

void pp_recorder_init(struct pp_recorder *recorder, uint32_t serial, const char *name)
{
    recorder->top = recorder->open;
    recorder->open[0] = (struct pp_iteration){.region = UINT32_MAX};
    recorder->tags.used = 0;
    recorder->serial = pp_thread_id();
    if (name || serial == 0) {
        PP_COPY(recorder->name, name ? name : "main");
    } else {
        pp_format(recorder->name, sizeof(recorder->name), "thread-%u", serial);
        recorder->serial |= PP_THREAD_UNNAMED;
    }
}

void pp_recorder_rename(struct pp_recorder *recorder, const char *name)
{
    PP_COPY(recorder->name, name);
    recorder->serial &= ~PP_THREAD_UNNAMED;
    for (struct pp_row *row = recorder->own_rows; row; row = row->next_of_thread) {
        row->record->thread_serial = recorder->serial;
        PP_COPY(row->record->thread, name);
    }
}

static void release(struct pp_iteration *iteration)
{
    if (iteration->tree)
        pp_host_release_tree(iteration);
    iteration->tree = NULL;
    iteration->dropped = 0;
    iteration->dropped_regions = 0;
}

void pp_recorder_close(struct pp_recorder *recorder)
{
    release(recorder->top);
    pp_recorder_pop(recorder);
}

void pp_recorder_retire(struct pp_recorder *recorder)
{
    while (pp_recorder_depth(recorder)) {
        pp_incident(PP_LEFT_OPEN, recorder->top->row->region);
        pp_recorder_close(recorder);
    }
    while (recorder->own_rows) {
        struct pp_row *row = recorder->own_rows;
        recorder->own_rows = row->next_of_thread;
        recorder->rows[row->region->index] = NULL;
        pp_row_retire(row);
    }
}

static void remember_dropped(struct pp_iteration *below, struct pp_iteration *dropped)
{
    below->dropped += 1 + dropped->dropped;
    below->dropped_regions |= filter_bit(dropped->region) | dropped->dropped_regions;
    release(dropped);
}

void pp_recorder_forget(struct pp_recorder *recorder)
{
    for (; pp_recorder_depth(recorder); recorder->top--) {
        recorder->tags.used = recorder->top->tag_scope;
        remember_dropped(recorder->open, recorder->top);
    }
    for (struct pp_row *row = recorder->own_rows; row; row = row->next_of_thread)
        recorder->rows[row->region->index] = NULL;
    recorder->own_rows = NULL;
}

struct pp_row *pp_recorder_row(struct pp_recorder *recorder, uint32_t region_index)
{
    struct pp_region *region = pp_region_at(region_index);
    if (!region || recorder->rows[region_index])
        return region ? recorder->rows[region_index] : NULL;
    struct pp_row *row = pp_row_acquire(region, recorder->name, recorder->serial);
    if (row) {
        row->next_of_thread = recorder->own_rows;
        recorder->own_rows = recorder->rows[region_index] = row;
    }
    return row;
}

static void evict(struct pp_recorder *recorder)
{
    struct pp_iteration *first = &recorder->open[FIRST_EVICTED];
    struct pp_iteration *rest = first + EVICTED;
    for (struct pp_iteration *iteration = first; iteration < rest; iteration++) {
        pp_incident(PP_TOO_DEEP, iteration->row->region);
        iteration->row->record->closed++;
        remember_dropped(first - 1, iteration);
    }
    struct pp_tags *tags = &recorder->tags;
    uint32_t tag_bytes = rest->tag_scope - first->tag_scope;
    __builtin_memmove(tags->bytes + first->tag_scope, tags->bytes + rest->tag_scope,
                      tags->used - rest->tag_scope);
    tags->used -= tag_bytes;
    for (; rest <= recorder->top; first++, rest++) {
        *first = *rest;
        first->tag_scope -= tag_bytes;
        *rest = (struct pp_iteration){0};
    }
    recorder->top -= EVICTED;
}

struct pp_row *pp_recorder_prepare(struct pp_recorder *recorder, uint32_t region)
{
    struct pp_row *row = pp_recorder_row(recorder, region);
    if (row && pp_recorder_is_full(recorder))
        evict(recorder);
    if (!row && region != PP_NO_REGION) {
        pp_incident(PP_NO_MEMORY, pp_region_at(region));
        remember_dropped(recorder->top, &(struct pp_iteration){.region = region});
    }
    return row;
}

struct pp_iteration *pp_recorder_match(struct pp_recorder *recorder, uint32_t region)
{
    if (region == PP_NO_REGION)
        return NULL;
    struct pp_iteration *found = recorder->top;
    bool was_dropped;
    while (!(was_dropped = found->dropped && found->dropped_regions & filter_bit(region)) &&
           found->region != region) {
        if (found-- == recorder->open) {
            pp_incident(PP_END_WITHOUT_BEGIN, pp_region_at(region));
            return NULL;
        }
    }
    while (recorder->top > found) {
        pp_incident(PP_WRONG_ORDER, recorder->top->row->region);
        pp_recorder_close(recorder);
    }
    if (was_dropped) {
        found->dropped--;
        return NULL;
    }
    if (found->row->record->epoch != PP_LOAD(pp_session.epoch))
        pp_row_clear(found->row);
    return found;
}

bool pp_recorder_wants(struct pp_recorder *recorder, const uint64_t *values)
{
    struct pp_row *row = recorder->top->row;
    uint64_t number = recorder->top->number;
    if (number >= row->next_special && pp_peaks_want_kept(row, number))
        return true;
    return number >= pp_settings.warmup &&
           (values[0] >= row->peak_threshold ||
            (row->slowest[0] && values[pp_session.ns_metric] >= row->time_threshold));
}

struct pp_detail pp_recorder_detail(const struct pp_recorder *recorder, const uint64_t *values)
{
    return (struct pp_detail){.iteration = recorder->top->number,
                              .began = recorder->top->began,
                              .values = values,
                              .thread = recorder->name,
                              .tags = &recorder->tags};
}

bool pp_recorder_count(struct pp_recorder *recorder, const uint64_t *values)
{
    const struct pp_iteration *iteration = recorder->top;
    struct pp_row *row = iteration->row;
    if (iteration->number < pp_settings.warmup) {
        pp_figures_add(&row->record->warmup, values[0]);
        return false;
    }
    const struct pp_figures *so_far = &row->record->metrics[0].figures;
    bool new_maximum = so_far->count == 0 || values[0] > so_far->max;
    pp_row_count(row, values, pp_session.description.metric_count);
    if (pp_session.split_by_caller)
        pp_row_add_caller(row, iteration->caller, values[0]);
    if (row->log_pages)
        pp_log_add(row, iteration->number, iteration->began, values, &recorder->tags);
    return new_maximum;
}

void pp_recorder_cancel(struct pp_recorder *recorder, uint32_t region)
{
    struct pp_iteration *iteration = pp_recorder_match(recorder, region);
    if (iteration) {
        iteration->row->record->cancelled++;
        pp_recorder_close(recorder);
    }
}
