/* SPDX-License-Identifier: MIT */
#include "assemble.h"
#include "profile.h"
#include "tools/report/util/intern.h"
#include "tree.h"

#include <string.h>

struct capture *capture_new(void)
{
    struct capture *capture = g_new0(struct capture, 1);
    capture->origins = g_ptr_array_new_with_free_func(g_free);
    capture->stored_warnings = g_ptr_array_new_with_free_func(g_free);
    capture->warnings = g_ptr_array_new();
    capture->regions = g_ptr_array_new_with_free_func((GDestroyNotify)region_free);
    capture->modules = g_ptr_array_new();
    capture->candidates = g_ptr_array_new_with_free_func(g_free);
    return capture;
}

void capture_free(struct capture *capture)
{
    if (!capture)
        return;
    g_ptr_array_unref(capture->origins);
    g_ptr_array_unref(capture->stored_warnings);
    g_ptr_array_unref(capture->warnings);
    g_ptr_array_unref(capture->regions);
    g_ptr_array_unref(capture->modules);
    g_ptr_array_unref(capture->candidates);
    g_free(capture);
}

struct region *region_new(const char *name)
{
    struct region *region = g_new0(struct region, 1);
    region->name = name;
    region->test_case = intern("");
    for (size_t i = 0; i < PP_MAX_METRICS; i++)
        region->budgets[i] = PP_NO_BUDGET;
    region->variants = g_array_new(false, false, sizeof(struct pp_variant));
    region->threads = g_ptr_array_new_with_free_func((GDestroyNotify)thread_free);
    region->callers = g_ptr_array_new_with_free_func(g_free);
    region->hazards = g_ptr_array_new_with_free_func(g_free);
    region->warmup_hazards = g_ptr_array_new_with_free_func(g_free);
    region->peaks = g_ptr_array_new();
    region->kept = g_ptr_array_new();
    region->busiest = g_ptr_array_new();
    region->misses = g_ptr_array_new();
    region->intervals = g_ptr_array_new();
    return region;
}

void profile_free(struct profile *profile)
{
    if (!profile)
        return;
    node_free(profile->sites);
    node_free(profile->trees[0]);
    node_free(profile->trees[1]);
    g_clear_pointer(&profile->lines, g_hash_table_unref);
    g_clear_pointer(&profile->by_own_line, g_hash_table_unref);
    g_free(profile);
}

static void whole_profile_free(struct whole_profile *whole)
{
    profile_free(whole->profile);
    g_free(whole);
}

GPtrArray *whole_profiles_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)whole_profile_free);
}

static void outline_free(struct outline *outline)
{
    g_ptr_array_unref(outline->hazard_sites);
    g_ptr_array_unref(outline->iterations);
    profile_free(outline->mean);
    g_free(outline);
}

void region_free(struct region *region)
{
    if (!region)
        return;
    g_array_unref(region->variants);
    g_ptr_array_unref(region->threads);
    g_ptr_array_unref(region->callers);
    g_ptr_array_unref(region->hazards);
    g_ptr_array_unref(region->warmup_hazards);
    g_ptr_array_unref(region->peaks);
    g_ptr_array_unref(region->kept);
    g_ptr_array_unref(region->busiest);
    g_ptr_array_unref(region->misses);
    g_clear_pointer(&region->cases, g_array_unref);
    g_clear_pointer(&region->outline, outline_free);
    g_ptr_array_unref(region->intervals);
    g_clear_pointer(&region->unfinished_waits, g_array_unref);
    tree_forget(&region->named);
    node_free(region->sites);
    g_clear_pointer(&region->lines, g_hash_table_unref);
    g_clear_pointer(&region->part_totals, g_hash_table_unref);
    profile_free(region->typical);
    g_free(region->summary.buckets);
    g_free(region);
}

struct thread *thread_new(void)
{
    struct thread *thread = g_new0(struct thread, 1);
    thread->peaks = g_ptr_array_new_with_free_func((GDestroyNotify)peak_free);
    thread->kept = g_ptr_array_new_with_free_func((GDestroyNotify)peak_free);
    thread->spikes = g_ptr_array_new_with_free_func((GDestroyNotify)peak_free);
    thread->busiest = g_ptr_array_new_with_free_func((GDestroyNotify)peak_free);
    thread->intervals = g_ptr_array_new_with_free_func((GDestroyNotify)peak_free);
    thread->misses = g_ptr_array_new_with_free_func((GDestroyNotify)peak_free);
    thread->peers = g_ptr_array_new_with_free_func((GDestroyNotify)peak_free);
    thread->log = g_ptr_array_new_with_free_func(g_free);
    return thread;
}

GPtrArray *thread_all_peaks(const struct thread *thread)
{
    GPtrArray *lists[] = {thread->peaks,     thread->kept,   thread->spikes, thread->busiest,
                          thread->intervals, thread->misses, thread->peers};
    GPtrArray *all = g_ptr_array_new();
    for (size_t i = 0; i < PP_COUNT(lists); i++)
        g_ptr_array_extend(all, lists[i], NULL, NULL);
    if (thread->slowest)
        g_ptr_array_add(all, thread->slowest);
    return all;
}

void thread_free(struct thread *thread)
{
    if (!thread)
        return;
    g_ptr_array_unref(thread->peaks);
    g_ptr_array_unref(thread->kept);
    g_ptr_array_unref(thread->spikes);
    g_ptr_array_unref(thread->busiest);
    g_ptr_array_unref(thread->intervals);
    g_ptr_array_unref(thread->misses);
    g_ptr_array_unref(thread->peers);
    g_ptr_array_unref(thread->log);
    peak_free(thread->slowest);
    g_free(thread->summary.buckets);
    g_free(thread);
}

/* A peak's tags lie behind it, in the same block. */
void peak_free(struct peak *peak)
{
    if (!peak)
        return;
    g_clear_pointer(&peak->parts, g_array_unref);
    tree_forget(&peak->named);
    g_clear_pointer(&peak->recorded, g_array_unref);
    g_clear_pointer(&peak->lines, g_hash_table_unref);
    g_clear_pointer(&peak->waits, g_array_unref);
    profile_free(peak->reference);
    g_free(peak);
}

struct warning *capture_warn(struct capture *capture, uint32_t code, const char *text)
{
    struct warning *warning = g_memdup2(&(struct warning){code, text, NULL}, sizeof(*warning));
    g_ptr_array_add(capture->stored_warnings, warning);
    return warning;
}

void capture_count_incident(struct capture *capture, struct region *region, enum pp_incident kind,
                            uint64_t count)
{
    region->incidents[kind] += count;
    capture->incidents[kind].count += count;
    if (!capture->incidents[kind].region)
        capture->incidents[kind].region = region->name;
}

void summary_add(struct summary *into, const struct summary *from)
{
    for (size_t i = 0; i < PP_MAX_METRICS; i++) {
        pp_figures_merge(&into->metrics[i].figures, &from->metrics[i].figures);
        into->metrics[i].over_budget += from->metrics[i].over_budget;
        pp_budget_figures_merge(&into->metrics[i].budgets, &from->metrics[i].budgets);
    }
    pp_figures_merge(&into->warmup, &from->warmup);
    if (from->nested_cost)
        into->outer = !into->nested_cost || into->outer == from->outer ? from->outer : NULL;
    into->nested_cost += from->nested_cost;
    into->cancelled += from->cancelled;
    into->suspended_ns += from->suspended_ns;
    into->open += from->open;
    into->off_cpu_ns += from->off_cpu_ns;
    into->blocked_ns += from->blocked_ns;
    pp_evidence_add(&into->in_intervals, &from->in_intervals);
    into->page_faults += from->page_faults;
    if (from->longest_interval > into->longest_interval ||
        (from->longest_interval == into->longest_interval &&
         from->longest_interval_iteration < into->longest_interval_iteration)) {
        into->longest_interval = from->longest_interval;
        into->longest_interval_iteration = from->longest_interval_iteration;
    }
    summary_add_buckets(into, from->buckets, from->bucket_count);
}

bool region_is_in_doubt(const struct region *region)
{
    for (unsigned i = 0; i < PP_INCIDENT_KINDS; i++)
        if (region->incidents[i] && pp_doubt_name(i))
            return true;
    return false;
}

bool capture_is_deterministic(const struct capture *capture)
{
    return capture->abilities & PP_DETERMINISTIC;
}

bool is_offset(const char *function)
{
    return strstr(function, "+0x") || g_str_has_prefix(function, "0x");
}

int capture_metric(const struct capture *capture, const char *name)
{
    for (uint32_t i = 0; i < capture->metric_count; i++)
        if (g_ascii_strcasecmp(capture->metrics[i], name) == 0)
            return (int)i;
    return -1;
}

const void *region_key(const char *name, const char *test_case)
{
    const char *both[] = {name, test_case};
    return intern_block((const void *)both, sizeof(both), sizeof(both));
}

bool region_has_run(const struct region *region)
{
    for (size_t i = 0; region && i < PP_MAX_METRICS; i++)
        if (region->summary.metrics[i].figures.count)
            return true;
    return false;
}

double mean_of_others(const struct pp_figures *figures, uint64_t value)
{
    if (figures->count < 2 || figures->sum < value)
        return 0;
    return (double)(figures->sum - value) / (double)(figures->count - 1);
}

double candidate_excess(const struct candidate *candidate)
{
    const struct pp_figures *calls = &candidate->per_call;
    return calls->count < 2 ? 0 : (double)calls->max - mean_of_others(calls, calls->max);
}

const char *candidate_phase(const struct candidate *candidate)
{
    return candidate->phase == PP_PHASE_START_UP   ? "start-up"
           : candidate->phase == PP_PHASE_CLEAN_UP ? "clean-up"
                                                   : "";
}

const char *candidate_innermost(const struct capture *capture, const struct candidate *head)
{
    const struct candidate *last = NULL;
    FOR_EACH (const struct candidate, each, capture->candidates)
        if (each->within == head->function && (!last || each->per_call.max < last->per_call.max))
            last = each;
    return last ? last->function : NULL;
}

/* `values` are by metric, and 0 where unknown. */
static double ipc(const struct capture *capture, const double *values)
{
    int cycles = capture_metric(capture, "cycles");
    int instructions = capture_metric(capture, "instructions");
    if (cycles < 0 || instructions < 0 || values[cycles] <= 0)
        return 0;
    return values[instructions] / values[cycles];
}

double peak_ipc(const struct capture *capture, const struct peak *peak)
{
    double values[PP_MAX_METRICS];
    for (size_t i = 0; i < PP_MAX_METRICS; i++)
        values[i] = peak->values[i] == PP_NO_VALUE ? 0 : (double)peak->values[i];
    return ipc(capture, values);
}

/* Where a counter failed, the metrics have different counts, and their sums cannot be compared. */
double region_ipc(const struct capture *capture, const struct region *region)
{
    double means[PP_MAX_METRICS];
    for (size_t i = 0; i < PP_MAX_METRICS; i++)
        means[i] = pp_figures_mean(&region->summary.metrics[i].figures);
    return ipc(capture, means);
}

const char *whose_work_name(const struct capture *capture)
{
    static const char *const names[] = {"", "auto", "own", "all"};
    return names[capture->whose_work];
}

const char *cause_name(enum cause cause)
{
    static const char *const names[CAUSE_COUNT] = {
        "", "unknown", "work", "preempted", "blocked", "page_faults", "stalled", "suspended"};
    return names[cause];
}
