/* SPDX-License-Identifier: MIT */
#include "peaks.h"

#include "base/host.h"
#include "base/memory.h"
#include "recorder/capture/region.h"
#include "recorder/capture/session.h"
#include "settings/settings.h"

static struct pp_kept *add_kept(struct pp_peaks *peaks, struct pp_keep_setting *setting)
{
    struct pp_kept *kept = pp_allocate(sizeof(*kept));
    if (!kept || !pp_ranked_create(&kept->list, PP_PEAK_KEPT, 1))
        return NULL;
    struct pp_kept **link = &peaks->kept;
    while (*link && (*link)->setting &&
           (!setting || (*link)->setting->iteration < setting->iteration))
        link = &(*link)->next;
    kept->setting = setting;
    kept->next = *link;
    return *link = kept;
}

bool pp_peaks_create(struct pp_peaks *peaks, const struct pp_region *region)
{
    bool knows_time_on_cpu = pp_session.ns_metric == 0 && pp_session.description.cause_source;
    if (!pp_ranked_create(&peaks->costliest, PP_PEAK_COSTLY, pp_settings.peaks) ||
        !pp_ranked_create(&peaks->busiest, PP_PEAK_BUSIEST,
                          knows_time_on_cpu ? PP_MIN(pp_settings.peaks, PP_BUSIEST) : 0) ||
        !pp_ranked_create(&peaks->slowest, PP_PEAK_SLOWEST, pp_session.ns_metric > 0) ||
        !pp_misses_create(&peaks->misses, PP_LOAD(region->has_had_budget)))
        return false;
    for (size_t i = 0; i < pp_settings.keep_count; i++)
        if (pp_region_matches(region, pp_settings.keep[i].where, NULL) &&
            !add_kept(peaks, &pp_settings.keep[i]))
            return false;
    return true;
}

static void note_thresholds(struct pp_peaks *peaks)
{
    uint64_t least = PP_MIN(peaks->costliest.threshold, peaks->busiest.threshold);
    peaks->least_threshold = (uint32_t)PP_MIN(least, UINT32_MAX);
}

void pp_peaks_clear(struct pp_peaks *peaks)
{
    pp_ranked_clear(&peaks->costliest);
    pp_ranked_clear(&peaks->busiest);
    note_thresholds(peaks);
    pp_ranked_clear(&peaks->slowest);
    pp_spikes_clear(&peaks->spikes);
    pp_misses_clear(&peaks->misses);
    for (struct pp_kept *kept = peaks->kept; kept; kept = kept->next)
        pp_ranked_clear(&kept->list);
    peaks->next_kept = peaks->kept;
}

static bool has_slot(const struct pp_ranked *list, const struct pp_peak_record *slot)
{
    for (uint32_t i = 0; i < list->limit; i++)
        if (list->slots[i] == slot)
            return true;
    return false;
}

/* Or no reset would ever reach it. */
static void empty_if_unlisted(const struct pp_peaks *peaks, struct pp_peak_record *slot)
{
    bool is_listed = has_slot(&peaks->costliest, slot) || has_slot(&peaks->slowest, slot) ||
                     has_slot(&peaks->busiest, slot) || has_slot(&peaks->misses.worst, slot);
    for (const struct pp_kept *kept = peaks->kept; kept; kept = kept->next)
        is_listed |= has_slot(&kept->list, slot);
    if (!is_listed)
        pp_slot_empty(slot);
}

void pp_peaks_repair(struct pp_peaks *peaks, struct pp_peak_record *spare)
{
    /* A list of one slot changes in a single store. */
    pp_ranked_repair(&peaks->costliest);
    pp_ranked_repair(&peaks->busiest);
    pp_ranked_repair(&peaks->misses.worst);
    note_thresholds(peaks);
    empty_if_unlisted(peaks, spare);
    if (peaks->incoming)
        empty_if_unlisted(peaks, peaks->incoming);
    peaks->incoming = NULL;
}

void pp_peaks_fold(struct pp_peaks *into, uint32_t row, struct pp_peaks *from)
{
    pp_ranked_fold(&into->costliest, row, &from->costliest);
    pp_ranked_fold(&into->busiest, row, &from->busiest);
    pp_ranked_fold(&into->slowest, row, &from->slowest);
    pp_spikes_fold(&into->spikes, row, &from->spikes);
    pp_misses_fold(&into->misses, row, &from->misses);
    /* Both were made from the same settings, so their lists pair up. */
    struct pp_kept *target = into->kept;
    for (struct pp_kept *kept = from->kept; kept && target;
         kept = kept->next, target = target->next)
        pp_ranked_fold(&target->list, row, &kept->list);
}

uint64_t pp_peaks_advance(struct pp_peaks *peaks, uint64_t first)
{
    struct pp_kept *next = peaks->next_kept;
    while (next && next->setting && next->setting->iteration < first)
        next = next->next;
    peaks->next_kept = next;
    return next && next->setting ? next->setting->iteration : UINT64_MAX;
}

/* Iterations of a recursive region end out of order, so this looks past the ones still open. */
static struct pp_kept *find_kept(struct pp_kept *kept, const struct pp_row_record *row,
                                 const struct pp_detail *detail)
{
    for (; kept && kept->setting && kept->setting->iteration <= detail->iteration;
         kept = kept->next)
        if (kept->setting->iteration == detail->iteration &&
            pp_region_matches(detail->region, kept->setting->where, detail->visits ? NULL : row))
            return kept;
    return NULL;
}

/* Jobs have numbers of their own, and end on any thread. */
static struct pp_kept *first_to_try(const struct pp_peaks *peaks, const struct pp_detail *detail)
{
    return detail->visits ? peaks->kept : peaks->next_kept;
}

uint64_t pp_peaks_past_kept(const struct pp_peaks *peaks)
{
    uint64_t past = 0;
    for (const struct pp_kept *kept = peaks->kept; kept && kept->setting; kept = kept->next)
        past = PP_MAX(kept->setting->iteration, kept->setting->iteration + 1);
    return past;
}

static uint64_t time_of(const struct pp_detail *detail)
{
    return pp_session.ns_metric > 0 ? detail->values[pp_session.ns_metric] : 0;
}

static uint64_t time_on_cpu(const struct pp_detail *detail)
{
    uint64_t away = detail->off_cpu_ns + (detail->visits ? detail->visits->suspended_ns : 0);
    return detail->values[0] - PP_MIN(detail->values[0], away);
}

bool pp_peaks_want(const struct pp_peaks *peaks, const struct pp_row_record *row,
                   const struct pp_detail *detail)
{
    return find_kept(first_to_try(peaks, detail), row, detail) ||
           (!(detail->flags & PP_PEAK_WARMUP) && (detail->values[0] >= peaks->costliest.threshold ||
                                                  time_on_cpu(detail) >= peaks->busiest.threshold ||
                                                  time_of(detail) >= peaks->slowest.threshold));
}

static bool holds(const struct pp_ranked *list, uint64_t iteration)
{
    for (uint32_t i = 0; i < list->count; i++)
        if (list->slots[i]->iteration == iteration)
            return true;
    return false;
}

static bool is_kept(const struct pp_peaks *peaks, uint64_t iteration)
{
    if (holds(&peaks->misses.worst, iteration) || holds(&peaks->costliest, iteration))
        return true;
    const struct pp_kept *kept = peaks->kept;
    while (kept && !holds(&kept->list, iteration))
        kept = kept->next;
    return kept != NULL;
}

static void offer(struct pp_peaks *peaks, struct pp_ranked *list, struct pp_peak_record **spare,
                  uint64_t score, const struct pp_detail *detail)
{
    if (score < list->threshold)
        return;
    PP_STORE(peaks->incoming, *spare);
    pp_ranked_add(list, spare, score, detail);
    PP_PUBLISH(peaks->incoming, NULL);
    if ((*spare)->file.count && !is_kept(peaks, (*spare)->iteration))
        pp_file_remove(PP_ITEMS(*spare, file));
    pp_slot_empty(*spare);
}

static void offer_as_busiest(struct pp_peaks *peaks, struct pp_peak_record **spare,
                             const struct pp_detail *detail)
{
    if (time_on_cpu(detail) < peaks->busiest.threshold)
        return;
    struct pp_detail again = *detail;
    again.is_stored = detail->values[0] >= peaks->costliest.threshold;
    offer(peaks, &peaks->busiest, spare, time_on_cpu(detail), &again);
}

void pp_peaks_offer(struct pp_peaks *peaks, const struct pp_row_record *row,
                    struct pp_peak_record **spare, const struct pp_detail *detail, bool keep)
{
    struct pp_kept *kept = find_kept(first_to_try(peaks, detail), row, detail);
    if (kept)
        offer(peaks, &kept->list, spare, detail->values[0], detail);
    /* Several entries may name one iteration. */
    for (; kept; kept = find_kept(kept->next, row, detail))
        PP_STORE(kept->setting->reached, true);
    if (!(detail->flags & PP_PEAK_WARMUP)) {
        offer(peaks, &peaks->slowest, spare, time_of(detail), detail);
        offer_as_busiest(peaks, spare, detail);
        offer(peaks, &peaks->costliest, spare, detail->values[0], detail);
        note_thresholds(peaks);
    }
    if (!keep)
        return;
    pp_host_lock();
    kept = add_kept(peaks, NULL);
    pp_host_unlock();
    if (kept)
        offer(peaks, &kept->list, spare, detail->values[0], detail);
    else
        pp_incident(PP_NO_MEMORY, detail->region);
}

void pp_peaks_offer_by_budget(struct pp_peaks *peaks, struct pp_ranked *list,
                              struct pp_peak_record **spare, const struct pp_detail *detail)
{
    struct pp_detail again = *detail;
    again.is_stored = holds(&peaks->costliest, detail->iteration);
    offer(peaks, list, spare, pp_share_of_budget(detail), &again);
}
