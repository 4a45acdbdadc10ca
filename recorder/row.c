/* SPDX-License-Identifier: MIT */
#include "row.h"

#include "base/host.h"
#include "session.h"
#include "settings/settings.h"
#include "store.h"

enum { MAX_ENDED_ROWS = 1024, MAX_CALLERS = 1024 };

struct pp_caller {
    struct pp_caller *next;
    struct pp_caller_record *record;
};

static uint32_t ended_rows;

static struct pp_row *create(struct pp_region *region, bool logs)
{
    struct pp_row *row = pp_region_record(region) ? pp_allocate(sizeof(*row)) : NULL;
    if (!row || !(row->record = pp_store_add(sizeof(*row->record))))
        return NULL;
    row->region = region;
    row->record->region = region->record->section.id;
    if (!pp_peaks_create(row))
        return NULL;
    if (logs && !pp_log_create(row))
        pp_incident(PP_NO_MEMORY, region);
    pp_row_clear(row);
    pp_store_publish(&row->record->section, PP_SECTION_ROW);
    row->next_of_region = region->rows;
    region->rows = row;
    return row;
}

struct pp_row *pp_row_acquire(struct pp_region *region, const char *thread, uint32_t serial)
{
    pp_host_lock();
    struct pp_row *row = region->unused_rows;
    if (row)
        region->unused_rows = row->next_of_thread;
    else
        row = create(region, pp_settings.log > 0);
    if (row) {
        PP_COPY(row->record->thread, thread);
        row->record->thread_serial = serial;
        row->record->threads = 1;
    }
    pp_host_unlock();
    return row;
}

void pp_row_clear(struct pp_row *row)
{
    struct pp_row_record *record = row->record;
    /* Whoever read the old figures is done with them. */
    uint64_t epoch = PP_ACQUIRE(pp_session.epoch);
    size_t kept = offsetof(struct pp_row_record, cancelled);
    __builtin_memset((char *)record + kept, 0, sizeof(*record) - kept);
    record->longest_interval = 0;
    row->first_interval = PP_MAX(pp_settings.warmup, record->begun) + 1;
    for (size_t i = 0; i < PP_CALLER_BUCKETS; i++)
        for (struct pp_caller *caller = row->callers[i]; caller; caller = caller->next)
            caller->record->figures = (struct pp_figures){0};
    pp_peaks_clear(row);
    pp_log_clear(row);
    PP_PUBLISH(record->epoch, epoch);
}

static struct pp_figures *find_caller(struct pp_row *row, uint32_t stack)
{
    struct pp_caller **bucket = &row->callers[stack % PP_CALLER_BUCKETS];
    for (struct pp_caller *caller = *bucket; caller; caller = caller->next)
        if (caller->record->stack == stack)
            return &caller->record->figures;
    if (stack && row->caller_count >= MAX_CALLERS)
        return NULL;
    pp_host_lock();
    struct pp_caller *caller = pp_allocate(sizeof(*caller));
    struct pp_caller_record *record = caller ? pp_store_add(sizeof(*record)) : NULL;
    pp_host_unlock();
    if (!record)
        return NULL;
    record->row = row->record->section.id;
    record->stack = stack;
    pp_store_publish(&record->section, PP_SECTION_CALLER);
    *caller = (struct pp_caller){*bucket, record};
    *bucket = caller;
    row->caller_count++;
    return &record->figures;
}

static void merge_caller(struct pp_row *row, uint32_t stack, const struct pp_figures *figures)
{
    struct pp_figures *into = find_caller(row, stack);
    if (!into) {
        pp_incident(PP_TOO_MANY_CALLERS, row->region);
        into = find_caller(row, 0);
    }
    if (into)
        pp_figures_merge(into, figures);
}

void pp_row_add_caller(struct pp_row *row, uint32_t stack, uint64_t cost)
{
    struct pp_figures one = {0};
    pp_figures_add(&one, cost);
    merge_caller(row, stack, &one);
}

static void fold(struct pp_row *shared, struct pp_row *row)
{
    struct pp_row_record *into = shared->record;
    const struct pp_row_record *from = row->record;
    into->cancelled += from->cancelled;
    into->off_cpu_ns += from->off_cpu_ns;
    into->page_faults += from->page_faults;
    if (from->longest_interval > into->longest_interval) {
        into->longest_interval = from->longest_interval;
        into->longest_interval_iteration = from->longest_interval_iteration;
    }
    pp_figures_merge(&into->warmup, &from->warmup);
    for (size_t i = 0; i < PP_MAX_METRICS; i++) {
        pp_figures_merge(&into->metrics[i].figures, &from->metrics[i].figures);
        into->metrics[i].over_budget += from->metrics[i].over_budget;
    }
    const struct pp_figures *primary = &from->metrics[0].figures;
    for (unsigned i = pp_bucket(pp_figures_min(primary)); i <= pp_bucket(primary->max); i++)
        into->histogram[i] += from->histogram[i];
    pp_add_pending_bucket(into->histogram, from);
    for (size_t i = 0; i < PP_CALLER_BUCKETS; i++)
        for (const struct pp_caller *caller = row->callers[i]; caller; caller = caller->next)
            if (caller->record->figures.count)
                merge_caller(shared, caller->record->stack, &caller->record->figures);
    pp_peaks_fold(shared, row);
}

static struct pp_row *ended_threads_row(struct pp_region *region)
{
    if (!region->ended_threads && (region->ended_threads = create(region, false))) {
        PP_COPY(region->ended_threads->record->thread, "(ended threads)");
        region->ended_threads->record->thread_serial = UINT32_MAX;
    }
    struct pp_row *shared = region->ended_threads;
    if (shared && shared->record->epoch != pp_session.epoch)
        pp_row_clear(shared);
    return shared;
}

void pp_row_retire(struct pp_row *row)
{
    pp_host_lock();
    struct pp_region *region = row->region;
    struct pp_row *shared = ended_rows < MAX_ENDED_ROWS ? NULL : ended_threads_row(region);
    if (shared) {
        pp_incident(PP_THREADS_FOLDED, region);
        shared->record->threads++;
        if (row->record->epoch == pp_session.epoch)
            fold(shared, row);
        row->record->threads = 0;
        row->record->begun = row->record->closed = 0;
        pp_row_clear(row);
        row->next_of_thread = region->unused_rows;
        region->unused_rows = row;
    } else {
        ended_rows++;
    }
    pp_host_unlock();
}

void pp_rows_summarise(const struct pp_region *region, struct pp_stats *stats)
{
    static const unsigned per_mille[] = {500, 900, 990, 999};
    static uint64_t histogram[PP_BUCKETS];
    *stats = (struct pp_stats){0};
    pp_host_lock();
    __builtin_memset(histogram, 0, sizeof(histogram));
    for (const struct pp_row *row = region->rows; row; row = row->next_of_region) {
        const struct pp_row_record *record = row->record;
        if (PP_ACQUIRE(record->epoch) != pp_session.epoch)
            continue;
        pp_figures_merge(&stats->figures, &record->metrics[0].figures);
        stats->over_budget += PP_LOAD(record->metrics[0].over_budget);
        for (size_t i = 0; i < PP_BUCKETS; i++)
            histogram[i] += PP_LOAD(record->histogram[i]);
        pp_add_pending_bucket(histogram, record);
    }
    for (size_t i = 0; i < PP_COUNT(per_mille); i++)
        stats->percentiles[i] = pp_percentile(histogram, &stats->figures, per_mille[i]);
    pp_host_unlock();
}

void pp_rows_forget(void)
{
    ended_rows = 0;
}
