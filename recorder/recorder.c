/* SPDX-License-Identifier: MIT */
#include "recorder.h"

#include "base/message.h"
#include "base/process.h"
#include "budgets.h"
#include "callers.h"
#include "format/pack.h"
#include "samples.h"
#include "settings/settings.h"

/* A full stack gives up its middle: the outermost iterations are the costliest of a recursion,
 * and the innermost are the next to end. */
enum { INNER_KEPT = PP_MAX_DEPTH / 4 + 1, EVICTED = PP_MAX_DEPTH / 4 };

void pp_recorder_init(struct pp_recorder *recorder, const struct pp_recorder_hooks *hooks,
                      uint32_t serial, const char *name)
{
    recorder->hooks = hooks;
    recorder->top = &recorder->outside;
    recorder->outside = (struct pp_iteration){.region = UINT32_MAX};
    recorder->pool_used = 0;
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
        row->record->head.thread_serial = recorder->serial;
        PP_COPY(row->record->head.thread, name);
    }
}

static void unlink_iteration(const struct pp_iteration *iteration)
{
    iteration->outer->inner = iteration->inner;
    if (iteration->inner)
        iteration->inner->outer = iteration->outer;
}

static void link_inside(struct pp_iteration *outer, struct pp_iteration *iteration)
{
    iteration->outer = outer;
    iteration->inner = outer->inner;
    if (outer->inner)
        outer->inner->outer = iteration;
    outer->inner = iteration;
}

struct pp_iteration *pp_recorder_leave(struct pp_recorder *recorder)
{
    struct pp_iteration *iteration = recorder->top;
    unlink_iteration(iteration);
    recorder->top = iteration->outer;
    recorder->tags.used = iteration->tag_scope;
    return iteration;
}

void pp_recorder_enter(struct pp_recorder *recorder, struct pp_iteration *iteration)
{
    link_inside(recorder->top, iteration);
    iteration->tag_scope = recorder->tags.used;
    recorder->top = iteration;
}

void pp_recorder_swap_top(struct pp_recorder *recorder, struct pp_iteration *spare)
{
    pp_recorder_leave(recorder)->holder = NULL;
    link_inside(recorder->top, spare);
}

struct pp_iteration *pp_recorder_swap_in(struct pp_recorder *recorder,
                                         struct pp_iteration *iteration)
{
    struct pp_iteration *spare = recorder->top->inner;
    unlink_iteration(spare);
    pp_recorder_enter(recorder, iteration);
    return spare;
}

void pp_recorder_lift(struct pp_recorder *recorder, struct pp_iteration *iteration)
{
    if (iteration == recorder->top)
        return;
    uint32_t size = iteration->inner->tag_scope - iteration->tag_scope;
    PP_STORE(recorder->tags.moving, true);
    pp_tags_lift(&recorder->tags, iteration->tag_scope, size);
    for (struct pp_iteration *above = recorder->top; above != iteration; above = above->outer)
        above->tag_scope -= size;
    iteration->tag_scope = recorder->tags.used - size;
    iteration->holder = pp_iteration_holder(iteration);
    unlink_iteration(iteration);
    link_inside(recorder->top, iteration);
    recorder->top = iteration;
    PP_PUBLISH(recorder->tags.moving, false);
}

static void remember_dropped(struct pp_iteration *outer, const struct pp_iteration *dropped)
{
    outer->dropped += dropped->dropped;
    outer->dropped_regions |= dropped->dropped_regions;
    if (dropped->region != PP_VISIT) {
        outer->dropped++;
        outer->dropped_regions |= pp_region_filter_bit(dropped->region);
    }
}

/* Makes the object fit to begin again. */
static void release(struct pp_recorder *recorder, struct pp_iteration *iteration)
{
    if (iteration->attachment)
        recorder->hooks->release(recorder, iteration->attachment);
    if (iteration->parts)
        pp_parts_release(&recorder->part_pool, &iteration->parts);
    iteration->attachment = iteration->holder = NULL;
    iteration->dropped = iteration->further_entries = iteration->brought_tags = 0;
    iteration->dropped_regions = 0;
    iteration->has_limits = false;
    iteration->doubtful = false;
}

static void count_as_closed(struct pp_recorder *recorder, struct pp_iteration *iteration)
{
    struct pp_job *job = iteration->job;
    iteration->job = NULL;
    if (iteration->region != PP_VISIT) {
        iteration->row->record->head.closed++;
        return;
    }
    iteration->row->record->head.open_visits--;
    if (job)
        recorder->abandon_job(recorder, job);
}

void pp_recorder_close(struct pp_recorder *recorder)
{
    struct pp_iteration *top = recorder->top;
    if (top->region == PP_VISIT && top->dropped)
        remember_dropped(pp_iteration_holder(top), top);
    release(recorder, top);
    recorder->top = top->outer;
    recorder->tags.used = top->tag_scope;
    recorder->tags.hidden = 0;
    count_as_closed(recorder, top);
}

void pp_recorder_drop(struct pp_recorder *recorder, enum pp_incident reason)
{
    pp_incident(reason, recorder->top->row->region);
    pp_recorder_close(recorder);
}

void pp_recorder_retire(struct pp_recorder *recorder)
{
    while (pp_recorder_is_inside(recorder))
        pp_recorder_drop(recorder, PP_LEFT_OPEN);
    while (recorder->own_rows) {
        struct pp_row *row = recorder->own_rows;
        recorder->own_rows = row->next_of_thread;
        recorder->rows[row->region->index] = NULL;
        pp_row_retire(row);
    }
}

void pp_recorder_forget(struct pp_recorder *recorder)
{
    while (pp_recorder_is_inside(recorder)) {
        struct pp_iteration *iteration = pp_recorder_leave(recorder);
        remember_dropped(&recorder->outside, iteration);
        release(recorder, iteration);
        link_inside(recorder->top, iteration);
    }
    for (struct pp_row *row = recorder->own_rows; row; row = row->next_of_thread)
        recorder->rows[row->region->index] = NULL;
    recorder->own_rows = NULL;
}

/* A recorder that is reused may have its slot from before a fork. */
static bool has_spare_slot(struct pp_recorder *recorder)
{
    if (recorder->spare_slot && recorder->spare_process == pp_session.description.process_id)
        return true;
    pp_host_lock();
    recorder->spare_slot = pp_slot_create(pp_session.peak_nodes);
    recorder->spare_process = pp_session.description.process_id;
    pp_host_unlock();
    return recorder->spare_slot != NULL;
}

static void repair_slots(struct pp_recorder *recorder, struct pp_row *row)
{
    /* The spare may be half-written, or in a list as well. */
    struct pp_peak_record *spare = recorder->spare_slot;
    if (spare->section.sequence % 2)
        pp_slot_empty(spare);
    pp_peaks_repair(&row->peaks, spare);
    struct pp_peak_record *fresh = pp_slot_create(pp_session.peak_nodes);
    recorder->spare_slot = fresh ? fresh : spare;
    recorder->ranking = false;
}

void pp_recorder_repair(struct pp_recorder *recorder)
{
    struct pp_iteration *top = recorder->top;
    if (recorder->tags.moving) {
        pp_incident(PP_TAG_DROPPED, NULL);
        recorder->tags.used = 0;
        recorder->tags.moving = false;
        PP_FOR_EACH_OPEN (open, recorder)
            open->tag_scope = open->brought_tags = 0;
    }
    if (!pp_recorder_is_inside(recorder))
        return;
    pp_host_lock();
    if (recorder->ranking)
        repair_slots(recorder, top->row);
    for (uint32_t i = 0; i < top->row->log.page_count; i++)
        pp_section_abandon_rewrite(&top->row->log.pages[i]->section);
    if (top->row->samples)
        pp_section_abandon_rewrite(&top->row->samples->record->section);
    if (top->region != PP_VISIT)
        remember_dropped(top->outer, top);
    pp_recorder_drop(recorder, PP_INTERRUPTED);
    pp_host_unlock();
}

struct pp_row *pp_recorder_row(struct pp_recorder *recorder, uint32_t region_index)
{
    struct pp_region *region = pp_region_at(region_index);
    if (!region || recorder->rows[region_index])
        return region ? recorder->rows[region_index] : NULL;
    struct pp_row *row = pp_region_record(region) && has_spare_slot(recorder)
                             ? pp_row_acquire(region, recorder->name, recorder->serial)
                             : NULL;
    if (row) {
        row->next_of_thread = recorder->own_rows;
        recorder->own_rows = recorder->rows[region_index] = row;
    }
    return row;
}

static void evict(struct pp_recorder *recorder)
{
    struct pp_iteration *inner = recorder->top;
    for (int i = 1; i < INNER_KEPT; i++)
        inner = inner->outer;
    uint32_t tags_from = inner->tag_scope;
    uint32_t tags_to = tags_from;
    for (int i = 0; i < EVICTED; i++) {
        struct pp_iteration *evicted = inner->outer;
        unlink_iteration(evicted);
        tags_to = evicted->tag_scope;
        pp_incident(PP_TOO_DEEP, evicted->row->region);
        remember_dropped(evicted->outer, evicted);
        release(recorder, evicted);
        count_as_closed(recorder, evicted);
        link_inside(recorder->top, evicted);
    }
    struct pp_tags *tags = &recorder->tags;
    PP_STORE(tags->moving, true);
    __builtin_memmove(tags->bytes + tags_to, tags->bytes + tags_from, tags->used - tags_from);
    tags->used -= tags_from - tags_to;
    for (struct pp_iteration *kept = recorder->top; kept != inner->outer; kept = kept->outer)
        kept->tag_scope -= tags_from - tags_to;
    PP_PUBLISH(tags->moving, false);
}

struct pp_row *pp_recorder_prepare(struct pp_recorder *recorder, uint32_t region)
{
    struct pp_row *row = pp_recorder_row(recorder, region);
    if (row && !recorder->top->inner && recorder->pool_used < PP_MAX_DEPTH)
        link_inside(recorder->top, &recorder->pool[recorder->pool_used++]);
    if (row && !recorder->top->inner)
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
    while (!(was_dropped = pp_iteration_has_dropped(found, region)) && found->region != region) {
        if (!(found = found->outer)) {
            pp_incident(PP_END_WITHOUT_BEGIN, pp_region_at(region));
            return NULL;
        }
    }
    for (struct pp_iteration *inside = recorder->top, *next; inside != found; inside = next) {
        next = inside->outer;
        if (inside->region != PP_VISIT) {
            pp_recorder_lift(recorder, inside);
            pp_recorder_drop(recorder, PP_WRONG_ORDER);
        }
    }
    if (was_dropped) {
        found->dropped--;
        return NULL;
    }
    if (found->row->record->head.epoch != PP_LOAD(pp_session.epoch))
        pp_row_clear(found->row);
    pp_recorder_lift(recorder, found);
    return found;
}

/* Lets the row's next iterations take the quick way, up to one that was asked for. */
static void plan_ahead(struct pp_row *row)
{
    const struct pp_row_record *head = &row->record->head;
    if (head->begun != head->closed)
        return;
    uint64_t next_kept = pp_peaks_advance(&row->peaks, head->begun);
    if (!row->log.page_count && head->begun >= pp_settings.warmup)
        PP_STORE(row->next_special, next_kept);
}

static void count_parts(const struct pp_row *row, const struct pp_part_node *node)
{
    for (; node; node = node->next)
        pp_part_totals_add(&row->record->head, node->part.region, node->part.cost);
}

bool pp_recorder_end_with_parts(struct pp_recorder *recorder, uint64_t cost)
{
    struct pp_iteration *iteration = recorder->top;
    struct pp_part_node *parts = iteration->parts;
    iteration->parts = NULL;
    bool counted = pp_recorder_end_quickly(recorder, &cost, 1, true);
    if (counted) {
        count_parts(iteration->row, parts);
        pp_parts_release(&recorder->part_pool, &parts);
    }
    iteration->parts = parts;
    return counted;
}

static void count_job(const struct pp_recorder *recorder, struct pp_row_record *head)
{
    const struct pp_part_list *list = &recorder->listed_parts;
    head->suspended_ns += recorder->visits.suspended_ns;
    head->has_more_parts |= list->omitted > 0;
    for (uint32_t i = 0; i < list->count; i++)
        pp_part_totals_add(head, list->parts[i].region, list->parts[i].cost);
}

static void count_as_part(struct pp_recorder *recorder, const struct pp_iteration *iteration,
                          uint64_t cost)
{
    struct pp_iteration *holder = pp_iteration_holder(iteration);
    struct pp_row *row = iteration->row;
    if (holder->row && !pp_parts_add(&recorder->part_pool, &holder->parts, &row->as_part,
                                     row->record->head.region, iteration->began, cost))
        pp_incident(PP_PART_DROPPED, holder->row->region);
}

static bool count(struct pp_recorder *recorder, const struct pp_detail *detail)
{
    struct pp_iteration *iteration = recorder->top;
    struct pp_row *row = iteration->row;
    uint64_t cost = detail->values[0];
    if (cost != PP_NO_VALUE)
        count_as_part(recorder, iteration, cost);
    if (detail->flags & PP_PEAK_WARMUP) {
        if (cost != PP_NO_VALUE)
            pp_figures_add(&row->record->head.warmup, cost);
        return false;
    }
    const struct pp_figures *so_far = &row->record->metrics[0].figures;
    bool new_maximum = so_far->count == 0 || cost > so_far->max;
    bool all_sound = true;
    for (uint32_t i = 0; i < pp_session.metric_count; i++) {
        all_sound &= detail->values[i] != PP_NO_VALUE;
        if (detail->values[i] != PP_NO_VALUE)
            pp_figures_add(&row->record->metrics[i].figures, detail->values[i]);
    }
    if (iteration->has_limits)
        pp_limits_count(&iteration->limits, detail->values, row->record->metrics);
    if (!all_sound)
        pp_incident(cost == PP_NO_VALUE ? PP_COUNTER_FAULT : PP_SECONDARY_FAULT, row->region);
    if (cost == PP_NO_VALUE)
        return false;
    pp_row_settle_histogram(row);
    pp_row_note_bucket(row->record, cost);
    const struct pp_row *outer = pp_iteration_holder(iteration)->row;
    if (outer)
        pp_row_count_nested(&row->record->head, outer->record->head.region, cost);
    count_parts(row, iteration->parts);
    if (detail->visits)
        count_job(recorder, &row->record->head);
    if (row->callers)
        pp_callers_add(row->callers, iteration->caller, cost);
    if (row->log.page_count)
        pp_log_add(&row->log, detail);
    if (iteration->attachment)
        recorder->hooks->count(iteration);
    return new_maximum;
}

/* The unused objects inward of it still tell when each last began. */
static uint64_t last_begin_inside(const struct pp_iteration *iteration)
{
    while (iteration->inner && iteration->inner->began > iteration->began)
        iteration = iteration->inner;
    return iteration->began;
}

static void list_parts(struct pp_recorder *recorder)
{
    recorder->listed_parts.count = recorder->listed_parts.omitted = 0;
    for (const struct pp_part_node *node = recorder->top->parts; node; node = node->next)
        pp_part_list_add(&recorder->listed_parts, &node->part);
}

bool pp_recorder_end(struct pp_recorder *recorder, const uint64_t *values, bool keep)
{
    struct pp_iteration *iteration = recorder->top;
    struct pp_row *row = iteration->row;
    struct pp_detail detail = {
        .row = row->record->head.section.id,
        .region = row->region,
        .iteration = iteration->number,
        .began = iteration->began,
        .values = values,
        .thread = recorder->name,
        .tags = &recorder->tags,
        .parts = &recorder->listed_parts,
        .visits = iteration->region == PP_VISIT ? &recorder->visits : NULL,
        .flags = iteration->number < pp_settings.warmup ? PP_PEAK_WARMUP : 0,
    };
    if (iteration->attachment && recorder->hooks->judge && !(detail.flags & PP_PEAK_WARMUP))
        recorder->hooks->judge(recorder->top, &detail);
    struct pp_ranked *by_budget = NULL;
    if (iteration->has_limits && !(detail.flags & PP_PEAK_WARMUP)) {
        pp_limits_settle(&iteration->limits, &detail);
        by_budget = pp_misses_choose(&row->peaks.misses, &row->peaks.costliest,
                                     row->record->metrics, &detail);
    }
    bool is_spike = detail.signature && pp_spikes_count(&row->peaks.spikes, &detail);
    /* The peak goes first, so that a maximum is never seen without it. */
    if (values[0] != PP_NO_VALUE && (keep || is_spike || by_budget ||
                                     pp_peaks_want(&row->peaks, &row->record->head, &detail))) {
        detail.last_begin = detail.visits ? iteration->began : last_begin_inside(iteration);
        if (!detail.visits)
            list_parts(recorder);
        recorder->hooks->describe(recorder, &detail);
        PP_STORE(recorder->ranking, true);
        pp_peaks_offer(&row->peaks, &row->record->head, &recorder->spare_slot, &detail, keep);
        if (by_budget)
            pp_peaks_offer_by_budget(&row->peaks, by_budget, &recorder->spare_slot, &detail);
        if (is_spike)
            pp_spikes_store(&row->peaks.spikes, &recorder->spare_slot, &detail);
        PP_STORE(recorder->ranking, false);
    }
    bool new_maximum = count(recorder, &detail);
    pp_recorder_close(recorder);
    if (!detail.visits && detail.iteration >= PP_LOAD(row->next_special))
        plan_ahead(row);
    return new_maximum;
}

void pp_recorder_cancel(struct pp_recorder *recorder, uint32_t region)
{
    struct pp_iteration *iteration = pp_recorder_match(recorder, region);
    if (iteration) {
        iteration->row->record->head.cancelled++;
        pp_recorder_close(recorder);
    }
}
