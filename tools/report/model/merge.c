/* SPDX-License-Identifier: MIT */
/* Adds one capture to another. Every step is commutative and associative. */
#include <string.h>

#include "assemble.h"
#include "budgets.h"
#include "line_costs.h"
#include "merge.h"
#include "order.h"
#include "tools/report/util/intern.h"
#include "tree.h"
#include "waits.h"

bool captures_are_comparable(const struct capture *a, const struct capture *b, GError **error)
{
    if (a->metrics[0] != b->metrics[0] ||
        capture_is_deterministic(a) != capture_is_deterministic(b))
        return REFUSE(error,
                      "the metrics differ: %s has %s (%s backend), but %s has %s (%s backend)",
                      a->path, a->metrics[0], a->backend, b->path, b->metrics[0], b->backend);
    if (a->model_digest != b->model_digest)
        return REFUSE(error,
                      "the processor models differ in their costs or caches: %s has \"%s\", and %s "
                      "has \"%s\"",
                      a->path, a->model, b->path, b->model);
    if (a->whose_work && b->whose_work && a->whose_work != b->whose_work)
        return REFUSE(error, "PEAKPROF_THREADS differs: %s has \"%s\", and %s has \"%s\"", a->path,
                      whose_work_name(a), b->path, whose_work_name(b));
    return true;
}

static bool have_same_metrics(const struct capture *a, const struct capture *b, GError **error)
{
    for (size_t i = 0; i < PP_MAX_METRICS; i++)
        if (a->metrics[i] != b->metrics[i])
            return REFUSE(error, "the metrics differ: %s has %s where %s has %s", a->path,
                          a->metrics[i] ? a->metrics[i] : "nothing", b->path,
                          b->metrics[i] ? b->metrics[i] : "nothing");
    return true;
}

static void move_all(GPtrArray *into, GPtrArray *from)
{
    for (guint i = 0; i < from->len; i++)
        g_ptr_array_add(into, g_steal_pointer(&from->pdata[i]));
}

static size_t count_intervals(const uint64_t *intervals)
{
    size_t count = 0;
    for (size_t i = 0; i < PP_RECENT_INTERVALS; i++)
        count += intervals[i] != 0;
    return count;
}

/* There is room for one run's recent intervals: the fuller set stays. */
static void merge_intervals(struct thread *into, const struct thread *from)
{
    size_t size = sizeof(into->recent_intervals);
    size_t ours = count_intervals(into->recent_intervals);
    size_t theirs = count_intervals(from->recent_intervals);
    if (theirs > ours ||
        (theirs == ours && memcmp(from->recent_intervals, into->recent_intervals, size) > 0))
        memcpy(into->recent_intervals, from->recent_intervals, size);
}

static void merge_thread(const struct capture *capture, struct thread *into, struct thread *from)
{
    summary_add(&into->summary, &from->summary);
    merge_intervals(into, from);
    into->folded = MAX(into->folded, from->folded);
    g_autoptr(GPtrArray) moved = thread_all_peaks(from);
    FOR_EACH (struct peak, peak, moved)
        peak->thread = into;
    move_all(into->busiest, from->busiest);
    move_all(into->intervals, from->intervals);
    move_all(into->misses, from->misses);
    move_all(into->peers, from->peers);
    move_all(into->spikes, from->spikes);
    move_all(into->peaks, from->peaks);
    move_all(into->kept, from->kept);
    move_all(into->log, from->log);
    if (from->slowest)
        thread_offer_slowest(into, g_steal_pointer(&from->slowest), capture_metric(capture, "ns"));
    thread_trim(into, capture);
}

static void merge_rate(struct rate *into, struct rate from)
{
    if (from.tag &&
        (!into->tag || FIRST_OF(ORDER(from.parts, into->parts), strcmp(from.tag, into->tag)) < 0))
        *into = from;
}

static void merge_budgets(struct capture *capture, struct region *into, const struct region *from)
{
    for (uint32_t i = 0; i < capture->metric_count; i++) {
        /* Of budgets that vary, the last one says nothing. */
        if ((into->budgets[i] != from->budgets[i] && !budgets_vary(into, i) &&
             !budgets_vary(from, i)) ||
            into->rates[i].tag != from->rates[i].tag ||
            into->rates[i].parts != from->rates[i].parts)
            capture_warn(capture, PP_WARNING_UNLIKE_RUNS,
                         intern_format("the merged runs had different budgets for region "
                                       "\"%s\"; each run counted against its own",
                                       into->name));
        into->budgets[i] = MIN(into->budgets[i], from->budgets[i]);
        merge_rate(&into->rates[i], from->rates[i]);
    }
    if (g_strcmp0(from->unmeasured_budget, into->unmeasured_budget) > 0)
        into->unmeasured_budget = from->unmeasured_budget;
}

void region_merge(struct capture *capture, struct region *into, struct region *from)
{
    merge_budgets(capture, into, from);
    for (guint i = 0; i < from->threads->len; i++) {
        void **thread = &from->threads->pdata[i];
        guint at;
        if (sorted_find(into->threads, *thread, order_threads, &at))
            merge_thread(capture, into->threads->pdata[at], *thread);
        else
            g_ptr_array_insert(into->threads, (int)at, g_steal_pointer(thread));
    }
    move_all(into->callers, from->callers);
    /* Only each time that they double, or the work would grow with the square of the inputs. */
    if (into->callers->len > 2 * into->distinct_callers)
        region_fold_callers(into);
    move_all(into->hazards, from->hazards);
    move_all(into->warmup_hazards, from->warmup_hazards);
    if (into->hazards->len + into->warmup_hazards->len > 2 * into->distinct_hazards)
        region_fold_hazards(into);
    tree_merge(&into->sites, g_steal_pointer(&from->sites));
    line_costs_add(&into->lines, from->lines);
    for (guint i = 0; from->unfinished_waits && i < from->unfinished_waits->len; i++)
        waits_add(&into->unfinished_waits, waits_at(from->unfinished_waits, i));
    g_array_append_vals(into->variants, from->variants->data, from->variants->len);
    into->jobs += from->jobs;
    into->open_jobs += from->open_jobs;
    region_add_part_totals(into, from);
    into->lined_iterations += from->lined_iterations;
    for (size_t i = 0; i < INCIDENT_SLOTS; i++)
        into->incidents[i] += from->incidents[i];
}

/* `what` is NULL for a difference that needs no warning. */
static void merge_text(struct capture *capture, const char **into, const char *from,
                       const char *what)
{
    if (*into == from)
        return;
    if (what && *into && from)
        capture_warn(capture, PP_WARNING_UNLIKE_RUNS,
                     intern_format("the merged runs differ in their %s", what));
    if (from && (!*into || strcmp(from, *into) < 0))
        *into = from;
}

static void merge_description(struct capture *into, const struct capture *from)
{
    merge_text(into, &into->program, from->program, NULL);
    merge_text(into, &into->backend, from->backend, "backend");
    merge_text(into, &into->counter, from->counter, "engine");
    merge_text(into, &into->model, from->model, NULL);
    merge_text(into, &into->valgrind, from->valgrind, "Valgrind");
    merge_text(into, &into->processor, from->processor, "processor");
    merge_text(into, &into->libc, from->libc, "libc");
    into->abilities = (into->abilities & from->abilities) |
                      ((into->abilities | from->abilities) & PP_FOREIGN_TOOL);
    if (into->origin.run_id != from->origin.run_id)
        into->origin.run_id = 0;
    into->processes += from->processes;
    if (from->state != RUN_COMPLETE)
        into->state = RUN_UNFINISHED;
    into->peak_limit = MAX(into->peak_limit, from->peak_limit);
    into->log_limit = MAX(into->log_limit, from->log_limit);
    if (!into->sample_hz != !from->sample_hz)
        capture_warn(into, PP_WARNING_UNLIKE_RUNS,
                     intern("only some of the merged runs were sampled; the regions' trees "
                            "spread their samples over all"));
    into->sample_hz = MAX(into->sample_hz, from->sample_hz);
    into->watched |= from->watched;
    into->whose_work = MAX(into->whose_work, from->whose_work);
    into->cause_source = MAX(into->cause_source, from->cause_source);
    for (size_t i = 0; i < PP_MAX_METRICS; i++)
        into->read_costs[i] = MAX(into->read_costs[i], from->read_costs[i]);
    for (size_t i = 0; i < INCIDENT_SLOTS; i++) {
        into->incidents[i].count += from->incidents[i].count;
        merge_text(into, &into->incidents[i].region, from->incidents[i].region, NULL);
    }
}

/* In a sum that is incomplete, they would pass for those of the process that died. */
static void count_open_as_lost(struct capture *capture)
{
    FOR_EACH (struct region, region, capture->regions) {
        if (region->open_jobs)
            capture_count_incident(capture, region, PP_LEFT_OPEN, region->open_jobs);
        region->open_jobs = 0;
        FOR_EACH (struct thread, thread, region->threads) {
            if (thread->summary.open)
                capture_count_incident(capture, region, PP_LEFT_OPEN, thread->summary.open);
            thread->summary.open = 0;
        }
    }
}

bool capture_merge(struct capture *into, struct capture *from, GError **error)
{
    if (!captures_are_comparable(into, from, error) || !have_same_metrics(into, from, error))
        return false;
    if ((into->state == RUN_COMPLETE) != (from->state == RUN_COMPLETE))
        count_open_as_lost(into->state == RUN_COMPLETE ? into : from);
    merge_description(into, from);
    into->memory += from->memory;
    for (guint i = 0; i < from->regions->len; i++) {
        void **region = &from->regions->pdata[i];
        guint at;
        if (sorted_find(into->regions, *region, order_regions, &at))
            region_merge(into, into->regions->pdata[at], *region);
        else
            g_ptr_array_insert(into->regions, (int)at, g_steal_pointer(region));
    }
    move_all(into->origins, from->origins);
    move_all(into->stored_warnings, from->stored_warnings);
    move_all(into->candidates, from->candidates);
    if (into->stored_warnings->len + into->candidates->len > 2 * into->distinct_entries)
        capture_fold_lists(into);
    return true;
}
