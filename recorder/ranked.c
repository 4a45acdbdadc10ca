/* SPDX-License-Identifier: MIT */
#include "ranked.h"

#include "base/files.h"
#include "base/host.h"
#include "base/memory.h"
#include "format/pack.h"
#include "recorder/capture/session.h"
#include "recorder/capture/store.h"

/* Few peaks have many tags, so their parts and visits lie in the same room. */
enum {
    SHARED_ROOM =
        PP_PEAK_TAG_BYTES + 2 * sizeof(struct pp_part) + PP_KEPT_VISITS * sizeof(struct pp_visit)
};

struct pp_peak_record *pp_slot_create(size_t nodes)
{
    struct pp_peak_record layout = {0};
    size_t size = sizeof(layout);
    layout.values = pp_array_append(&size, sizeof(uint64_t), pp_session.metric_count);
    layout.evidence = pp_array_append(&size, sizeof(struct pp_evidence), 1);
    layout.tags = pp_array_append(&size, 1, SHARED_ROOM);
    layout.file = pp_array_append(&size, 1, pp_session.peaks_have_files ? PP_PATH_SIZE : 0);
    layout.nodes = pp_array_append(&size, sizeof(struct pp_path_node), nodes);
    layout.evidence.count = layout.tags.count = layout.file.count = layout.nodes.count = 0;
    struct pp_peak_record *slot = PP_STORE_ADD(layout, size);
    if (slot)
        pp_store_publish(&slot->section, PP_SECTION_PEAK);
    return slot;
}

bool pp_ranked_create(struct pp_ranked *list, enum pp_peak_kind kind, uint32_t limit)
{
    *list = (struct pp_ranked){.kind = kind, .limit = (uint16_t)limit};
    if (limit && !(list->slots = pp_allocate(limit * sizeof(void *))))
        return false;
    for (uint32_t i = 0; i < limit; i++)
        if (!(list->slots[i] = pp_slot_create(pp_session.peak_nodes)))
            return false;
    pp_ranked_clear(list);
    return true;
}

void pp_slot_empty(struct pp_peak_record *slot)
{
    /* A jump out of a signal handler may have cut the last emptying short. */
    if (!pp_section_abandon_rewrite(&slot->section) && slot->kind == PP_PEAK_EMPTY)
        return;
    pp_section_begin_rewrite(&slot->section);
    slot->kind = PP_PEAK_EMPTY;
    /* Tags are the user's data, and must not linger in the file. */
    if (slot->tags.count)
        __builtin_memset(PP_ITEMS(slot, tags), 0, slot->tags.count);
    slot->parts.count = slot->visits.count = 0;
    slot->tags.count = slot->nodes.count = slot->stretches.count = slot->file.count = 0;
    pp_section_end_rewrite(&slot->section);
}

void pp_ranked_clear(struct pp_ranked *list)
{
    for (uint32_t i = 0; i < list->limit; i++)
        pp_slot_empty(list->slots[i]);
    list->count = 0;
    list->threshold = list->limit ? 0 : UINT64_MAX;
}

/* Only exact trees outgrow their slot, and those are never recorded in real time. */
static bool make_room(struct pp_peak_record **slot, const struct pp_detail *detail)
{
    /* The stretches lie behind the nodes, and share their room. */
    size_t nodes = detail->node_count + (detail->stretch_count * sizeof(*detail->stretches) +
                                         sizeof(*detail->nodes) - 1) /
                                            sizeof(*detail->nodes);
    if ((*slot)->nodes.offset + nodes * sizeof(*detail->nodes) <= (*slot)->section.size)
        return true;
    pp_host_lock();
    struct pp_peak_record *larger = pp_slot_create(nodes + nodes / 2);
    pp_host_unlock();
    if (larger) {
        pp_store_publish(&(*slot)->section, PP_SECTION_PADDING);
        *slot = larger;
    }
    return larger != NULL;
}

static void write_behind_tags(struct pp_peak_record *peak, const struct pp_detail *detail)
{
    const struct pp_visits *visits = detail->visits;
    size_t used = peak->tags.offset + PP_ROUND_UP(peak->tags.count, 8);
    peak->visits = pp_array_append(&used, sizeof(struct pp_visit), visits ? PP_KEPT_VISITS : 0);
    peak->visit_count = visits ? visits->count : 0;
    peak->suspended_ns = visits ? visits->suspended_ns : 0;
    if (visits)
        __builtin_memcpy(PP_ITEMS(peak, visits), visits->longest, sizeof(visits->longest));
    size_t room = (peak->tags.offset + SHARED_ROOM - used) / sizeof(struct pp_part);
    peak->parts = pp_array_append(&used, sizeof(struct pp_part), 0);
    peak->parts.count = pp_part_list_copy(detail->parts, PP_ITEMS(peak, parts), (uint32_t)room);
    peak->omitted_parts = detail->parts->omitted + detail->parts->count - peak->parts.count;
}

static void write_slot(struct pp_peak_record **slot, enum pp_peak_kind kind, uint64_t score,
                       const struct pp_detail *detail)
{
    bool fits = make_room(slot, detail);
    if (!fits)
        pp_incident(PP_NO_MEMORY, detail->region);
    struct pp_peak_record *peak = *slot;
    pp_section_begin_rewrite(&peak->section);
    peak->row = detail->row;
    peak->kind = (uint16_t)kind;
    peak->flags = detail->flags;
    peak->stack = detail->stack;
    peak->iteration = detail->iteration;
    peak->began = detail->began;
    peak->last_begin = detail->last_begin;
    peak->ended = detail->ended;
    peak->thread_id = detail->visits ? 0 : detail->thread_id;
    peak->score = score;
    peak->budget = detail->budget;
    peak->budget_metric = detail->budget_metric;
    peak->era = detail->era;
    peak->signature = detail->signature;
    peak->occurrences = 0;
    __builtin_memcpy(peak->thread, detail->thread, sizeof(peak->thread));
    uint64_t *values = PP_ITEMS(peak, values);
    for (uint32_t i = 0; i < peak->values.count; i++)
        values[i] = detail->values[i];
    if ((peak->evidence.count = detail->evidence != NULL))
        *(struct pp_evidence *)PP_ITEMS(peak, evidence) = *detail->evidence;
    peak->tags.count =
        pp_tags_copy(detail->tags, PP_ITEMS(peak, tags), PP_PEAK_TAG_BYTES,
                     detail->is_stored ? PP_INCIDENT_KINDS : PP_TAG_DROPPED, detail->region);
    write_behind_tags(peak, detail);
    if (detail->file) {
        pp_copy(PP_ITEMS(peak, file), PP_PATH_SIZE, pp_span_of(detail->file));
        peak->file.count = (uint32_t)pp_length(detail->file, PP_PATH_SIZE - 1);
    }
    if ((peak->nodes.count = fits ? detail->node_count : 0))
        __builtin_memcpy(PP_ITEMS(peak, nodes), detail->nodes,
                         detail->node_count * sizeof(*detail->nodes));
    size_t used = peak->nodes.offset + peak->nodes.count * sizeof(*detail->nodes);
    peak->stretches =
        pp_array_append(&used, sizeof(*detail->stretches), fits ? detail->stretch_count : 0);
    if (peak->stretches.count)
        __builtin_memcpy(PP_ITEMS(peak, stretches), detail->stretches,
                         detail->stretch_count * sizeof(*detail->stretches));
    pp_section_end_rewrite(&peak->section);
}

static bool outranks(const struct pp_peak_record *a, const struct pp_peak_record *b)
{
    return a->score != b->score ? a->score > b->score : a->began < b->began;
}

/* Trades `*slot` for the list's last one. */
static void insert(struct pp_ranked *list, struct pp_peak_record **slot)
{
    struct pp_peak_record *fresh = *slot;
    list->count = (uint16_t)PP_MIN(list->count + 1, list->limit);
    uint32_t at = list->count - 1U;
    *slot = list->slots[at];
    for (; at > 0 && outranks(fresh, list->slots[at - 1]); at--)
        list->slots[at] = list->slots[at - 1];
    list->slots[at] = fresh;
    if (list->count == list->limit)
        list->threshold = list->slots[list->count - 1]->score + 1;
}

void pp_ranked_add(struct pp_ranked *list, struct pp_peak_record **spare, uint64_t score,
                   const struct pp_detail *detail)
{
    write_slot(spare, list->kind, score, detail);
    insert(list, spare);
}

void pp_ranked_share(struct pp_ranked *list, struct pp_ranked *other, uint16_t count)
{
    uint16_t left = (uint16_t)(list->limit - count);
    list->count = PP_MIN(list->count, left);
    list->limit = left;
    other->slots = list->slots + left;
    PP_PUBLISH(other->limit, count);
    pp_ranked_clear(other);
    if (list->count == left)
        list->threshold = list->slots[left - 1]->score + 1;
}

void pp_ranked_repair(struct pp_ranked *list)
{
    struct pp_peak_record **slots = list->slots;
    for (uint32_t i = 1; i < list->limit; i++) {
        struct pp_peak_record *fresh =
            slots[i] == slots[i - 1] ? pp_slot_create(pp_session.peak_nodes) : NULL;
        if (!fresh)
            continue;
        __builtin_memmove(&slots[i], &slots[i + 1], (list->limit - i - 1) * sizeof(void *));
        slots[list->limit - 1] = fresh;
        list->threshold = 0;
    }
    for (list->count = 0; list->count < list->limit && slots[list->count]->kind != PP_PEAK_EMPTY;)
        list->count++;
}

void pp_ranked_fold(struct pp_ranked *into, uint32_t row, struct pp_ranked *from)
{
    for (uint32_t i = 0; i < from->count; i++) {
        if (into->count == into->limit && !outranks(from->slots[i], into->slots[into->count - 1]))
            break;
        PP_STORE(from->slots[i]->row, row);
        insert(into, &from->slots[i]);
    }
}
