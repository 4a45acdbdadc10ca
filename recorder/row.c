/* SPDX-License-Identifier: MIT */
#include "row.h"

#include "base/host.h"
#include "base/memory.h"
#include "callers.h"
#include "format/budgets.h"
#include "format/evidence.h"
#include "recorder/capture/session.h"
#include "recorder/capture/store.h"
#include "samples.h"
#include "settings/settings.h"

enum { MAX_ENDED_ROWS = 1024 };

static uint32_t ended_rows;
static uint64_t scratch_histogram[PP_BUCKETS]; /* under the lock */

static struct pp_row_section *new_record(const struct pp_region *region)
{
    struct pp_row_record layout = {.region = region->record->section.id};
    size_t size = sizeof(layout);
    layout.recent_intervals = pp_array_append(&size, sizeof(uint64_t), PP_RECENT_INTERVALS);
    layout.metrics =
        pp_array_append(&size, sizeof(struct pp_metric_figures), pp_session.metric_count);
    layout.parts = pp_array_append(&size, sizeof(struct pp_part_total), PP_MAX_PARTS);
    return PP_STORE_ADD(layout, size);
}

static struct pp_row *create(struct pp_region *region, bool logs)
{
    struct pp_row *row = pp_region_record(region) ? pp_allocate(sizeof(*row)) : NULL;
    if (!row || !(row->record = new_record(region)))
        return NULL;
    row->region = region;
    uint32_t id = row->record->head.section.id;
    if (!pp_histogram_create(&row->histogram, id) || !pp_peaks_create(&row->peaks, region) ||
        (pp_session.split_by_caller && !(row->callers = pp_callers_create(region, id))) ||
        (pp_session.peak_nodes && !(row->samples = pp_samples_create(id))))
        return NULL;
    if (logs && !pp_log_create(&row->log, id))
        pp_incident(PP_NO_MEMORY, region);
    pp_row_clear(row);
    pp_store_publish(&row->record->head.section, PP_SECTION_ROW);
    row->next_of_region = region->rows;
    PP_PUBLISH(region->rows, row);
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
        PP_COPY(row->record->head.thread, thread);
        row->record->head.thread_serial = serial;
        row->record->head.threads = 1;
        row->events_seen = row->explained = 0;
        row->at_begin = (struct pp_evidence){0};
    }
    pp_host_unlock();
    return row;
}

void pp_row_clear(struct pp_row *row)
{
    struct pp_row_record *head = &row->record->head;
    /* Whoever read the old figures is done with them. */
    uint64_t epoch = PP_ACQUIRE(pp_session.epoch);
    size_t kept = offsetof(struct pp_row_record, longest_interval);
    size_t kept_again = offsetof(struct pp_row_record, jobs_ended);
    size_t resumed = offsetof(struct pp_row_record, has_more_parts);
    __builtin_memset((char *)row->record + kept, 0, kept_again - kept);
    __builtin_memset((char *)row->record + resumed, 0, head->section.size - resumed);
    row->first_interval = PP_MAX(pp_settings.warmup, head->begun) + 1;
    PP_STORE(row->next_special, 0);
    row->first_ordinary_job = row->log.page_count
                                  ? UINT64_MAX
                                  : PP_MAX(pp_settings.warmup, pp_peaks_past_kept(&row->peaks));
    pp_histogram_clear(&row->histogram);
    pp_peaks_clear(&row->peaks);
    pp_log_clear(&row->log);
    if (row->callers)
        pp_callers_clear(row->callers);
    if (row->samples)
        pp_slot_empty(row->samples->record);
    PP_PUBLISH(head->epoch, epoch);
}

void pp_row_settle_histogram(struct pp_row *row)
{
    uint64_t pending = row->record->head.pending_bucket;
    if (pending && !pp_histogram_add_quickly(&row->histogram, pending) &&
        !pp_histogram_add(&row->histogram, (unsigned)pending - 1, 1))
        pp_incident(PP_NO_MEMORY, row->region);
}

static void rank_interval(struct pp_row_record *head, const struct pp_interval *fresh)
{
    struct pp_interval *all = head->longest_intervals;
    struct pp_interval *least = all;
    for (size_t i = 1; i < PP_LONGEST_INTERVALS; i++)
        least = all[i].ns < least->ns ? &all[i] : least;
    if (fresh->ns <= least->ns)
        return;
    PP_STORE(least->ns, 0);
    __atomic_thread_fence(__ATOMIC_RELEASE);
    least->ended = fresh->ended;
    least->iteration = fresh->iteration;
    least->evidence = fresh->evidence;
    PP_PUBLISH(least->ns, fresh->ns);
    head->interval_floor = fresh->ns;
    for (size_t i = 0; i < PP_LONGEST_INTERVALS; i++)
        head->interval_floor = PP_MIN(head->interval_floor, all[i].ns);
}

bool pp_row_note_begin(struct pp_row *row, uint64_t number, uint64_t ns)
{
    struct pp_row_record *head = &row->record->head;
    struct pp_interval fresh = {.ns = ns - head->last_begin, .ended = ns, .iteration = number};
    head->last_begin = ns;
    if (fresh.ns > PP_LONGEST_NS) {
        pp_incident(PP_INTERVAL_DROPPED, row->region);
        return false;
    }
    row->record->recent_intervals[number % PP_RECENT_INTERVALS] = fresh.ns;
    if (fresh.ns <= head->interval_floor)
        return false;
    if (row->explained == number)
        fresh.evidence = row->in_interval;
    rank_interval(head, &fresh);
    if (fresh.ns > head->longest_interval) {
        head->longest_interval = fresh.ns;
        head->longest_interval_iteration = number;
    }
    return true;
}

static void read_histogram(const struct pp_row *row)
{
    pp_histogram_read(&row->histogram, scratch_histogram);
    uint64_t pending = PP_LOAD(row->record->head.pending_bucket);
    if (pending)
        scratch_histogram[pending - 1]++;
}

static void fold_histogram(struct pp_row *shared, const struct pp_row *row)
{
    const struct pp_figures *costs = &row->record->metrics[0].figures;
    __builtin_memset(scratch_histogram, 0, sizeof(scratch_histogram));
    read_histogram(row);
    for (unsigned i = pp_bucket(pp_figures_min(costs)); i <= pp_bucket(costs->max); i++)
        if (scratch_histogram[i] && !pp_histogram_add(&shared->histogram, i, scratch_histogram[i]))
            pp_incident(PP_NO_MEMORY, row->region);
}

static void fold(struct pp_row *shared, struct pp_row *row)
{
    struct pp_row_record *into = &shared->record->head;
    const struct pp_row_record *from = &row->record->head;
    if (from->outer_region)
        pp_row_count_nested(into, from->outer_region, from->nested_cost);
    const struct pp_part_total *parts = PP_ITEMS(from, parts);
    for (size_t i = 0; i < PP_MAX_PARTS; i++)
        if (parts[i].region)
            pp_part_totals_add(into, parts[i].region, parts[i].cost);
    into->has_more_parts |= from->has_more_parts;
    into->suspended_ns += from->suspended_ns;
    into->cancelled += from->cancelled;
    into->off_cpu_ns += from->off_cpu_ns;
    into->blocked_ns += from->blocked_ns;
    into->page_faults += from->page_faults;
    pp_evidence_add(&into->in_intervals, &from->in_intervals);
    for (size_t i = 0; i < PP_LONGEST_INTERVALS; i++)
        rank_interval(into, &from->longest_intervals[i]);
    if (from->longest_interval > into->longest_interval) {
        into->longest_interval = from->longest_interval;
        into->longest_interval_iteration = from->longest_interval_iteration;
    }
    pp_figures_merge(&into->warmup, &from->warmup);
    for (size_t i = 0; i < pp_session.metric_count; i++) {
        pp_figures_merge(&shared->record->metrics[i].figures, &row->record->metrics[i].figures);
        shared->record->metrics[i].over_budget += row->record->metrics[i].over_budget;
        pp_budget_figures_merge(&shared->record->metrics[i].budgets,
                                &row->record->metrics[i].budgets);
    }
    fold_histogram(shared, row);
    if (row->callers)
        pp_callers_fold(shared->callers, row->callers);
    pp_peaks_fold(&shared->peaks, into->section.id, &row->peaks);
}

static struct pp_row *ended_threads_row(struct pp_region *region)
{
    if (!region->ended_threads && (region->ended_threads = create(region, false))) {
        PP_COPY(region->ended_threads->record->head.thread, "(ended threads)");
        region->ended_threads->record->head.thread_serial = UINT32_MAX;
    }
    struct pp_row *shared = region->ended_threads;
    if (shared && shared->record->head.epoch != pp_session.epoch)
        pp_row_clear(shared);
    return shared;
}

void pp_row_retire(struct pp_row *row)
{
    pp_host_lock();
    struct pp_region *region = row->region;
    struct pp_row_record *head = &row->record->head;
    struct pp_row *shared = ended_rows < MAX_ENDED_ROWS ? NULL : ended_threads_row(region);
    if (shared) {
        pp_incident(PP_THREADS_FOLDED, region);
        shared->record->head.threads++;
        if (head->epoch == pp_session.epoch)
            fold(shared, row);
        head->threads = 0;
        shared->record->head.jobs_ended += head->jobs_ended;
        head->jobs_ended = 0;
        PP_STORE(head->begun, 0);
        PP_STORE(head->closed, 0);
        PP_STORE(row->first_trusted, 0);
        PP_STORE(row->ended_elsewhere, 0);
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
    *stats = (struct pp_stats){.size = sizeof(*stats)};
    pp_host_lock();
    __builtin_memset(scratch_histogram, 0, sizeof(scratch_histogram));
    for (const struct pp_row *row = region->rows; row; row = row->next_of_region) {
        if (PP_ACQUIRE(row->record->head.epoch) != pp_session.epoch)
            continue;
        pp_figures_merge(&stats->figures, &row->record->metrics[0].figures);
        stats->over_budget += PP_LOAD(row->record->metrics[0].over_budget);
        read_histogram(row);
    }
    for (size_t i = 0; i < PP_COUNT(per_mille); i++)
        stats->percentiles[i] = pp_percentile(scratch_histogram, &stats->figures, per_mille[i]);
    pp_host_unlock();
}

void pp_rows_forget(void)
{
    ended_rows = 0;
    pp_misses_forget();
}
