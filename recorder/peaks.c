/* SPDX-License-Identifier: MIT */
/* A new peak is written into a spare slot, and the one that it pushes out becomes the spare. So a
 * process that dies half-way through a write still leaves every earlier peak whole. */
#include "base/host.h"
#include "format/pack.h"
#include "row.h"
#include "session.h"
#include "settings/settings.h"
#include "store.h"

static struct pp_peak_record *new_slot(const struct pp_row *row, size_t nodes)
{
    struct pp_peak_record *slot = pp_store_add(sizeof(*slot) + nodes * sizeof(slot->nodes[0]));
    if (slot) {
        slot->row = row->record->section.id;
        pp_store_publish(&slot->section, PP_SECTION_PEAK);
    }
    return slot;
}

static struct pp_kept_slot *new_kept_slot(struct pp_row *row, struct pp_keep_setting *setting)
{
    struct pp_kept_slot *slot = pp_allocate(sizeof(*slot));
    if (!slot || !(slot->record = new_slot(row, pp_session.peak_nodes)))
        return NULL;
    struct pp_kept_slot **link = &row->kept;
    while (*link && (*link)->setting &&
           (!setting || (*link)->setting->iteration < setting->iteration))
        link = &(*link)->next;
    slot->setting = setting;
    slot->next = *link;
    *link = slot;
    return slot;
}

bool pp_peaks_create(struct pp_row *row)
{
    size_t nodes = pp_session.peak_nodes;
    if (!(row->peaks = pp_allocate((pp_settings.peaks + 1) * sizeof(void *))))
        return false;
    for (uint32_t i = 0; i <= pp_settings.peaks; i++)
        if (!(row->peaks[i] = new_slot(row, nodes)))
            return false;
    for (size_t i = 0; i < PP_COUNT(row->slowest) && pp_session.ns_metric > 0; i++)
        if (!(row->slowest[i] = new_slot(row, nodes)))
            return false;
    if (nodes && !(row->samples = new_slot(row, 4 * nodes)))
        return false;
    for (size_t i = 0; i < pp_settings.keep_count; i++)
        if (pp_region_matches(row->region, pp_settings.keep[i].where, NULL) &&
            !new_kept_slot(row, &pp_settings.keep[i]))
            return false;
    return true;
}

static void empty(struct pp_peak_record *slot)
{
    if (slot->kind != PP_PEAK_EMPTY) {
        pp_section_begin_rewrite(&slot->section);
        slot->kind = PP_PEAK_EMPTY;
        slot->node_count = slot->dump = 0;
        pp_section_end_rewrite(&slot->section);
    }
}

void pp_peaks_clear(struct pp_row *row)
{
    for (uint32_t i = 0; i <= pp_settings.peaks; i++)
        empty(row->peaks[i]);
    if (row->slowest[0])
        empty(row->slowest[0]);
    if (row->slowest[1])
        empty(row->slowest[1]);
    if (row->samples)
        empty(row->samples);
    for (struct pp_kept_slot *slot = row->kept; slot; slot = slot->next)
        empty(slot->record);
    row->peak_count = 0;
    row->peak_threshold = row->time_threshold = row->next_special = 0;
    row->next_kept = row->kept;
}

/* Iterations of a recursive region end out of order, so this looks past the ones still open. */
static struct pp_kept_slot *find_kept_slot(const struct pp_row *row, struct pp_kept_slot *first,
                                           uint64_t iteration)
{
    for (struct pp_kept_slot *slot = first;
         slot && slot->setting && slot->setting->iteration <= iteration; slot = slot->next)
        if (slot->setting->iteration == iteration &&
            pp_region_matches(row->region, slot->setting->where, row->record))
            return slot;
    return NULL;
}

bool pp_peaks_want_kept(struct pp_row *row, uint64_t iteration)
{
    bool wanted = find_kept_slot(row, row->next_kept, iteration) != NULL;
    bool outermost = row->record->begun == row->record->closed + 1;
    if (outermost && !wanted) {
        struct pp_kept_slot *next = row->next_kept;
        while (next && next->setting && next->setting->iteration < row->record->begun)
            next = next->next;
        row->next_kept = next;
        if (!row->log_pages && row->record->begun >= pp_settings.warmup)
            row->next_special = next && next->setting ? next->setting->iteration : UINT64_MAX;
    }
    return wanted;
}

/* Only exact trees outgrow their slot, and those are never recorded in real time. */
static uint32_t make_room(const struct pp_row *row, struct pp_peak_record **slot, uint32_t nodes)
{
    if (sizeof(**slot) + nodes * sizeof((*slot)->nodes[0]) <= (*slot)->section.size)
        return nodes;
    pp_host_lock();
    struct pp_peak_record *larger = new_slot(row, nodes + nodes / 2);
    pp_host_unlock();
    if (!larger) {
        pp_incident(PP_NO_MEMORY, row->region);
        return 0;
    }
    pp_store_publish(&(*slot)->section, PP_SECTION_PADDING);
    *slot = larger;
    return nodes;
}

static void write_slot(const struct pp_row *row, struct pp_peak_record **slot,
                       enum pp_peak_kind kind, const struct pp_detail *detail)
{
    uint32_t node_count = make_room(row, slot, detail->node_count);
    struct pp_peak_record *peak = *slot;
    pp_section_begin_rewrite(&peak->section);
    peak->kind = kind;
    peak->flags =
        (detail->evidence ? PP_PEAK_HAS_EVIDENCE : 0U) | (detail->sampled ? PP_PEAK_SAMPLED : 0U);
    peak->stack = detail->stack;
    peak->dump = detail->dump;
    peak->iteration = detail->iteration;
    peak->began = detail->began;
    __builtin_memcpy(peak->thread, detail->thread, sizeof(peak->thread));
    if (detail->evidence)
        peak->evidence = *detail->evidence;
    for (uint32_t i = 0; i < pp_session.description.metric_count; i++)
        peak->values[i] = detail->values[i];
    peak->tag_bytes = pp_tags_copy(detail->tags, peak->tags, sizeof(peak->tags), PP_TAG_DROPPED);
    peak->node_count = node_count;
    if (node_count)
        __builtin_memcpy(peak->nodes, detail->nodes, node_count * sizeof(peak->nodes[0]));
    pp_section_end_rewrite(&peak->section);
}

static bool outranks(const struct pp_peak_record *a, const struct pp_peak_record *b)
{
    return a->values[0] != b->values[0] ? a->values[0] > b->values[0] : a->began < b->began;
}

/* Moves the freshly written spare to its rank. */
static void promote_spare(struct pp_row *row)
{
    struct pp_peak_record **peaks = row->peaks;
    uint32_t at = row->peak_count;
    struct pp_peak_record *fresh = peaks[at];
    for (; at > 0 && outranks(fresh, peaks[at - 1]); at--)
        peaks[at] = peaks[at - 1];
    peaks[at] = fresh;
    row->peak_count = PP_MIN(row->peak_count + 1, pp_settings.peaks);
    if (row->peak_count == pp_settings.peaks)
        row->peak_threshold = peaks[row->peak_count - 1]->values[0] + 1;
}

static void promote_slowest(struct pp_row *row)
{
    struct pp_peak_record *fresh = row->slowest[1];
    row->slowest[1] = row->slowest[0];
    row->slowest[0] = fresh;
    row->time_threshold = fresh->values[pp_session.ns_metric] + 1;
}

static bool keeps_dump(const struct pp_row *row, uint32_t dump)
{
    const struct pp_kept_slot *slot = row->kept;
    while (slot && slot->record->dump != dump)
        slot = slot->next;
    return slot != NULL;
}

uint32_t pp_peaks_offer(struct pp_row *row, const struct pp_detail *detail)
{
    struct pp_kept_slot *kept = find_kept_slot(row, row->next_kept, detail->iteration);
    if (kept)
        write_slot(row, &kept->record, PP_PEAK_KEPT, detail);
    /* Several entries may name one iteration. */
    for (; kept; kept = find_kept_slot(row, kept->next, detail->iteration))
        PP_STORE(kept->setting->reached, true);
    if (detail->iteration < pp_settings.warmup)
        return 0;
    if (row->slowest[0] && detail->values[pp_session.ns_metric] >= row->time_threshold) {
        write_slot(row, &row->slowest[1], PP_PEAK_SLOWEST, detail);
        promote_slowest(row);
    }
    if (detail->values[0] < row->peak_threshold)
        return 0;
    write_slot(row, &row->peaks[row->peak_count], PP_PEAK_COSTLY, detail);
    promote_spare(row);
    struct pp_peak_record *spare = row->peaks[row->peak_count];
    uint32_t dump = spare->dump;
    if (spare->kind != PP_PEAK_EMPTY)
        empty(spare);
    return dump && !keeps_dump(row, dump) ? dump : 0;
}

void pp_peaks_keep(struct pp_row *row, const struct pp_detail *detail)
{
    pp_host_lock();
    struct pp_kept_slot *slot = new_kept_slot(row, NULL);
    pp_host_unlock();
    if (slot)
        write_slot(row, &slot->record, PP_PEAK_KEPT, detail);
    else
        pp_incident(PP_NO_MEMORY, row->region);
}

static void copy_slot(const struct pp_row *row, struct pp_peak_record **slot,
                      const struct pp_peak_record *from)
{
    uint32_t node_count = make_room(row, slot, from->node_count);
    struct pp_peak_record *peak = *slot;
    size_t start = offsetof(struct pp_peak_record, kind);
    pp_section_begin_rewrite(&peak->section);
    __builtin_memcpy((char *)peak + start, (const char *)from + start,
                     sizeof(*peak) - start + node_count * sizeof(peak->nodes[0]));
    peak->node_count = node_count;
    pp_section_end_rewrite(&peak->section);
}

void pp_peaks_fold(struct pp_row *into, struct pp_row *from)
{
    for (uint32_t i = 0; i < from->peak_count; i++) {
        if (from->peaks[i]->values[0] + 1 < into->peak_threshold)
            break;
        copy_slot(into, &into->peaks[into->peak_count], from->peaks[i]);
        promote_spare(into);
        empty(into->peaks[into->peak_count]);
    }
    if (from->time_threshold > into->time_threshold) {
        copy_slot(into, &into->slowest[1], from->slowest[0]);
        promote_slowest(into);
    }
    /* Both rows were made from the same settings, so their slots pair up. */
    struct pp_kept_slot *target = into->kept;
    for (const struct pp_kept_slot *slot = from->kept; slot && target;
         slot = slot->next, target = target->next)
        if (slot->record->kind != PP_PEAK_EMPTY &&
            (target->record->kind == PP_PEAK_EMPTY || outranks(slot->record, target->record)))
            copy_slot(into, &target->record, slot->record);
}
