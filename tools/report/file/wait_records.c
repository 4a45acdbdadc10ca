/* SPDX-License-Identifier: MIT */
/* Waits and intervals. A process's own capture has no waits: peakprof-run keeps them in a file
 * beside it, and they are given to its peaks by thread and time. */
#include <string.h>

#include "capture_file.h"
#include "reading.h"
#include "tools/report/model/waits.h"
#include "tools/report/util/hashing.h"
#include "tools/report/util/intern.h"

struct total {
    struct region *region;
    struct peak_wait wait;
    uint64_t in_intervals;
};

struct waits_reading {
    GHashTable *by_id;     /* struct peak */
    GHashTable *by_thread; /* arrays of struct peak, by their `thread_id` */
    GHashTable *names;     /* of threads, by their id */
    GHashTable *totals;    /* arrays of struct total, by region */
};

char *waits_folder_in(const char *folder)
{
    return g_build_filename(folder, ".waits", NULL);
}

char *waits_file_in(const char *folder, uint64_t process_id)
{
    g_autofree char *waits = waits_folder_in(folder);
    return g_strdup_printf("%s/%" G_GINT64_MODIFIER "x", waits, process_id);
}

static void add_interval(struct reading *reading, struct thread *thread,
                         const struct pp_interval *stored, bool has_evidence)
{
    int ns = capture_metric(reading->capture, "ns");
    if (!stored->ns || ns < 0 || !reading_charge(reading, sizeof(struct peak)))
        return;
    struct peak *interval = g_new(struct peak, 1);
    *interval = (struct peak){.thread = thread,
                              .origin = reading->capture->origin,
                              .iteration = stored->iteration,
                              .began = less(stored->ended, stored->ns),
                              .ended = stored->ended,
                              .tags.bytes = (const uint8_t *)"",
                              .stack = intern_stack(NULL, 0),
                              .cause = CAUSE_UNKNOWN,
                              .has_evidence = has_evidence,
                              .evidence = stored->evidence,
                              .thread_id = thread->serial & ~PP_THREAD_UNNAMED};
    interval->values[0] = interval->values[ns] = stored->ns;
    interval->thread_name = thread->name;
    pp_evidence_limit(&interval->evidence, stored->ns);
    g_ptr_array_add(thread->intervals, interval);
}

void read_intervals(struct reading *reading, const struct pp_row_record *record,
                    struct thread *thread)
{
    for (size_t i = 0; i < PP_LONGEST_INTERVALS; i++)
        add_interval(reading, thread, &record->longest_intervals[i],
                     reading->capture->cause_source != PP_CAUSES_NONE);
}

static void index_peak(struct waits_reading *waits, struct peak *peak)
{
    void *id = GUINT_TO_POINTER(peak->thread_id);
    GPtrArray *peaks = g_hash_table_lookup(waits->by_thread, id);
    if (!peaks)
        g_hash_table_insert(waits->by_thread, id, peaks = g_ptr_array_new());
    g_ptr_array_add(peaks, peak);
    g_hash_table_insert(waits->by_id, GUINT_TO_POINTER(peak->record_id), peak);
}

void waits_reading_begin(struct reading *reading)
{
    struct waits_reading *waits = reading->waits = g_new(struct waits_reading, 1);
    *waits = (struct waits_reading){
        table_by_id(NULL), table_by_id((GDestroyNotify)g_ptr_array_unref), table_by_id(NULL),
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref)};
    FOR_EACH (const struct region, region, reading->capture->regions) {
        FOR_EACH (const struct thread, thread, region->threads) {
            g_autoptr(GPtrArray) all = thread_all_peaks(thread);
            FOR_EACH (struct peak, peak, all)
                index_peak(waits, peak);
            /* Threads have been renumbered since. */
            FOR_EACH (struct peak, interval, thread->intervals)
                interval->thread_name = reading->merged ? interval->thread_name : thread->name;
            g_hash_table_insert(waits->names, GUINT_TO_POINTER(thread->serial & ~PP_THREAD_UNNAMED),
                                (void *)thread->name);
        }
    }
}

const struct trail *read_trail(struct reading *reading, const pp_code *codes, size_t count,
                               uint64_t *size)
{
    const struct location *places[PP_MAX_FRAMES];
    count = MIN(count, PP_MAX_FRAMES);
    for (size_t i = 0; i < count; i++) {
        const struct stack *frames =
            location_frames(places[i] = resolver_location(reading->resolver, codes[i]));
        for (size_t k = 0; k < frames->count; k++)
            *size += ITEM_OVERHEAD + strlen(frames->frames[k].function) +
                     (frames->frames[k].file ? strlen(frames->frames[k].file) : 0);
    }
    return intern_trail(places, count);
}

static void add_total(struct waits_reading *waits, const struct total *total)
{
    GArray *totals = g_hash_table_lookup(waits->totals, total->region);
    if (!totals)
        g_hash_table_insert(waits->totals, total->region,
                            totals = g_array_new(false, false, sizeof(*total)));
    g_array_append_vals(totals, total, 1);
}

/* An interval holds the program's pauses, and an iteration does not. */
static bool is_interval(const struct peak *peak)
{
    return g_ptr_array_find(peak->thread->intervals, peak, NULL);
}

bool read_wait(struct reading *reading, const void *section)
{
    const struct pp_wait_record *record = section;
    struct waits_reading *waits = reading->waits;
    reading->sections.unknown += record->kind >= PP_WAIT_KINDS;
    if (record->kind >= PP_WAIT_KINDS)
        return true;
    uint64_t size = record->section.size;
    const char *name = record->other_id ? BY_ID(waits->names, record->other_id) : NULL;
    struct peak_wait wait = {.kind = record->kind,
                             .flags = record->flags,
                             .seen = record->seen,
                             .amount = record->amount,
                             .usual = record->usual,
                             .other_ns = record->other_ns,
                             .syscall = INTERN_TEXT(record, syscall),
                             .file = INTERN_TEXT(record, file),
                             .other_thread = name ? name : INTERN_TEXT(record, other_thread),
                             .other_syscall = INTERN_TEXT(record, other_syscall)};
    wait.trail = read_trail(reading, PP_ITEMS(record, frames), record->frames.count, &size);
    wait.other_trail =
        read_trail(reading, PP_ITEMS(record, other_frames), record->other_frames.count, &size);
    struct region *region = BY_ID(reading->regions, record->region);
    struct peak *owner = record->peak ? BY_ID(waits->by_id, record->peak) : NULL;
    if (!reading_charge(reading, size))
        return true;
    if (region && wait.flags & PP_WAIT_TOTAL)
        add_total(waits, &(struct total){region, wait, record->in_intervals});
    else if (region && wait.flags & PP_WAIT_UNFINISHED)
        waits_add(&region->unfinished_waits, &wait);
    else if (owner)
        waits_add(&owner->waits, &wait);
    if (reading->merged || record->region || !record->thread_id)
        return true;
    /* Those of several threads have no id. */
    const GPtrArray *lists[] = {BY_ID(waits->by_thread, record->thread_id),
                                BY_ID(waits->by_thread, 0)};
    for (size_t i = 0; i < PP_COUNT(lists); i++)
        for (guint k = 0; lists[i] && k < lists[i]->len; k++) {
            struct peak *peak = lists[i]->pdata[k];
            if (peak_holds(peak, record->thread_id, wait.seen) &&
                (!(wait.flags & PP_WAIT_IN_PAUSE) || is_interval(peak)) &&
                reading_charge(reading, size))
                waits_add(&peak->waits, &wait);
        }
    return true;
}

/* At each place, the mean of the other iterations. `totals` are struct total by their trail. */
static void find_usual(struct peak *peak, GHashTable *totals, uint64_t iterations)
{
    g_autoptr(GHashTable) own = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (guint i = 0; i < waits_count(peak->waits); i++) {
        const struct peak_wait *wait = waits_at(peak->waits, i);
        uint64_t *sum = g_hash_table_lookup(own, wait->trail);
        if (!sum)
            g_hash_table_insert(own, (void *)wait->trail, sum = g_new0(uint64_t, 1));
        *sum += wait->kind == PP_WAIT_BLOCKED ? wait->amount : 0;
    }
    for (guint i = 0; iterations > 1 && i < waits_count(peak->waits); i++) {
        struct peak_wait *wait = waits_at(peak->waits, i);
        const struct total *total = g_hash_table_lookup(totals, wait->trail);
        if (total && wait->kind == PP_WAIT_BLOCKED)
            wait->usual = less(is_interval(peak) ? total->in_intervals : total->wait.amount,
                               *(uint64_t *)g_hash_table_lookup(own, wait->trail)) /
                          (iterations - 1);
    }
}

static void settle_region(const struct reading *reading, struct region *region)
{
    const GArray *totals = g_hash_table_lookup(reading->waits->totals, region);
    g_autoptr(GHashTable) blocked = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) inside = NULL;
    for (guint i = 0; totals && i < totals->len; i++) {
        struct total *total = &g_array_index(totals, struct total, i);
        waits_add(&inside, &total->wait);
        if (total->wait.kind == PP_WAIT_BLOCKED)
            g_hash_table_insert(blocked, (void *)total->wait.trail, total);
    }
    waits_sort(inside);
    region_place_waits(region, inside, reading->capture->sample_hz);
    uint64_t iterations = 0;
    FOR_EACH (const struct thread, thread, region->threads)
        iterations += thread->summary.metrics[0].figures.count + thread->summary.warmup.count +
                      thread->summary.cancelled;
    FOR_EACH (const struct thread, thread, region->threads) {
        g_autoptr(GPtrArray) all = thread_all_peaks(thread);
        FOR_EACH (struct peak, peak, all) {
            peak_settle_waits(peak);
            if (peak->waits)
                find_usual(peak, blocked, iterations);
            peak_place_waits(peak, region, reading->capture->sample_hz);
        }
    }
}

void waits_reading_end(struct reading *reading)
{
    g_autofree struct waits_reading *waits = reading->waits;
    FOR_EACH (struct region, region, reading->capture->regions)
        if (!reading->merged && !capture_is_deterministic(reading->capture))
            settle_region(reading, region);
    bool is_time = capture_metric(reading->capture, "ns") == 0;
    FOR_EACH_VALUE (const GPtrArray, peaks, waits->by_thread)
        FOR_EACH (struct peak, peak, peaks) {
            waits_sort(peak->waits);
            peak->mostly_away = is_time && less(time_off_cpu(&peak->evidence) + peak->suspended_ns,
                                                placed_cost(peak_tree(peak), BLOCKED_LEAF)) >
                                               peak->values[0] / 4 * 3;
        }
    g_hash_table_unref(waits->by_id);
    g_hash_table_unref(waits->by_thread);
    g_hash_table_unref(waits->names);
    g_hash_table_unref(waits->totals);
    reading->waits = NULL;
}
