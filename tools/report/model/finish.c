/* SPDX-License-Identifier: MIT */
/* What follows from the threads' records, once they are all read or merged. */
#include <stdlib.h>
#include <string.h>

#include "assemble.h"
#include "format/incident.h"
#include "hazards.h"
#include "order.h"
#include "profile.h"
#include "tools/report/util/fmt.h"
#include "tools/report/util/hashing.h"
#include "tools/report/util/intern.h"
#include "tree.h"
#include "waits.h"

enum { MAX_OPEN_WARNINGS = 32, MAX_SPIKES = 64 };

void thread_offer_slowest(struct thread *thread, struct peak *peak, int ns_metric)
{
    struct peak *old = thread->slowest;
    int order = !old            ? 1
                : ns_metric < 0 ? 0
                                : ORDER(peak->values[ns_metric], old->values[ns_metric]);
    bool longer = order ? order > 0 : order_peaks(&peak, &old) < 0;
    peak->thread = thread;
    thread->slowest = longer ? peak : old;
    peak_free(longer ? old : peak);
}

/* Folds each item into the first one that has its key, and closes the gaps. */
static void fold(GPtrArray *items, const void *(*key_of)(const void *item),
                 void (*absorb)(void *into, void *from))
{
    g_autoptr(GHashTable) firsts = g_hash_table_new(NULL, NULL);
    guint count = 0;
    for (guint i = 0; i < items->len; i++) {
        void *item = g_steal_pointer(&items->pdata[i]);
        void *first = g_hash_table_lookup(firsts, key_of(item));
        if (!first) {
            g_hash_table_insert(firsts, (void *)key_of(item), item);
            items->pdata[count++] = item;
        } else {
            absorb(first, item);
        }
    }
    g_ptr_array_set_size(items, (int)count);
}

static const void *spike_key(const void *spike)
{
    return (const void *)(uintptr_t)((const struct peak *)spike)->signature;
}

static void absorb_spike(void *into, void *from)
{
    ((struct peak *)into)->occurrences += ((const struct peak *)from)->occurrences;
    peak_free(from);
}

static const void *peer_key(const void *item)
{
    const struct peak *peer = item;
    return GUINT_TO_POINTER(pp_budget_size(peer->budget) * PP_MAX_METRICS + peer->budget_metric);
}

static void absorb_peer(void *into, void *from)
{
    (void)into;
    peak_free(from);
}

void thread_trim(struct thread *thread, const struct capture *capture)
{
    uint32_t metric_count = capture->metric_count;
    g_ptr_array_sort(thread->peaks, order_peaks);
    if (thread->peaks->len > capture->peak_limit)
        g_ptr_array_set_size(thread->peaks, (int)capture->peak_limit);
    g_ptr_array_sort(thread->misses, order_misses);
    g_ptr_array_set_size(thread->misses, (int)MIN(thread->misses->len, capture->peak_limit));
    g_ptr_array_sort(thread->peers, order_misses);
    fold(thread->peers, peer_key, absorb_peer);
    g_ptr_array_sort(thread->busiest, order_busiest);
    g_ptr_array_set_size(thread->busiest,
                         (int)MIN(thread->busiest->len, MIN(capture->peak_limit, PP_BUSIEST)));
    g_ptr_array_sort(thread->intervals, order_peaks);
    g_ptr_array_set_size(thread->intervals, (int)MIN(thread->intervals->len, PP_LONGEST_INTERVALS));
    g_ptr_array_sort(thread->spikes, order_peaks);
    fold(thread->spikes, spike_key, absorb_spike);
    if (thread->spikes->len > MAX_SPIKES)
        g_ptr_array_set_size(thread->spikes, MAX_SPIKES);
    g_ptr_array_sort_with_data(thread->log, order_logged, &metric_count);
    if (thread->log->len > capture->log_limit)
        g_ptr_array_remove_range(thread->log, 0, thread->log->len - capture->log_limit);
}

static const void *warning_key(const void *warning)
{
    return ((const struct warning *)warning)->text;
}

static const void *caller_key(const void *caller)
{
    return ((const struct caller *)caller)->stack;
}

static const void *candidate_key(const void *candidate)
{
    return ((const struct candidate *)candidate)->function;
}

/* Format 1 has the same text with no code. */
static void absorb_warning(void *into, void *from)
{
    struct warning *a = into;
    a->code = MAX(a->code, ((const struct warning *)from)->code);
    g_free(from);
}

static void absorb_caller(void *into, void *from)
{
    pp_figures_merge(&((struct caller *)into)->figures, &((struct caller *)from)->figures);
    g_free(from);
}

static void absorb_candidate(void *into, void *from)
{
    struct candidate *a = into;
    const struct candidate *b = from;
    if (b->per_call.max > a->per_call.max ||
        (b->per_call.max == a->per_call.max && b->worst_call < a->worst_call))
        *a = (struct candidate){a->function, b->worst_call, a->per_call, b->within, b->phase};
    pp_figures_merge(&a->per_call, &b->per_call);
    g_free(from);
}

void region_fold_callers(struct region *region)
{
    fold(region->callers, caller_key, absorb_caller);
    region->distinct_callers = region->callers->len;
}

void region_fold_hazards(struct region *region)
{
    hazards_fold(region->hazards, 0);
    hazards_fold(region->warmup_hazards, 0);
    region->distinct_hazards = region->hazards->len + region->warmup_hazards->len;
}

void capture_fold_lists(struct capture *capture)
{
    fold(capture->stored_warnings, warning_key, absorb_warning);
    fold(capture->candidates, candidate_key, absorb_candidate);
    capture->distinct_entries = capture->stored_warnings->len + capture->candidates->len;
}

static bool mark_slowest(const GPtrArray *peaks, const struct peak *slowest)
{
    bool found = false;
    FOR_EACH (struct peak, peak, peaks) {
        peak->slowest = slowest && order_peaks(&peak, &slowest) == 0;
        found |= peak->slowest;
    }
    return found;
}

static void list_peaks(struct region *region, struct thread *thread)
{
    g_ptr_array_sort(thread->kept, order_peaks);
    g_ptr_array_extend(region->peaks, thread->peaks, NULL, NULL);
    g_ptr_array_extend(region->kept, thread->kept, NULL, NULL);
    g_ptr_array_extend(region->busiest, thread->busiest, NULL, NULL);
    g_ptr_array_extend(region->misses, thread->misses, NULL, NULL);
    g_ptr_array_extend(region->intervals, thread->intervals, NULL, NULL);
    bool is_peak = mark_slowest(thread->peaks, thread->slowest);
    bool is_kept = mark_slowest(thread->kept, thread->slowest);
    if (!thread->slowest)
        return;
    thread->slowest->slowest = true;
    if (!is_peak && !is_kept)
        g_ptr_array_add(region->kept, thread->slowest);
}

static void fold_variants(GArray *variants)
{
    g_array_sort(variants, order_variants);
    g_autoptr(GHashTable) seen = g_hash_table_new(hash_word, g_int64_equal);
    struct pp_variant *all = (void *)variants->data;
    guint count = 0;
    for (guint i = 0; i < variants->len; i++) {
        if (g_hash_table_contains(seen, &all[i].digest))
            continue;
        all[count] = all[i];
        g_hash_table_add(seen, &all[count++].digest);
    }
    g_array_set_size(variants, count);
}

static void finish_region(struct region *region)
{
    g_clear_pointer(&region->typical, profile_free);
    tree_forget(&region->named);
    g_free(region->summary.buckets);
    memset(&region->summary, 0, sizeof(region->summary));
    region->summary.open = region->open_jobs;
    g_ptr_array_set_size(region->peaks, 0);
    g_ptr_array_set_size(region->kept, 0);
    g_ptr_array_set_size(region->busiest, 0);
    g_ptr_array_set_size(region->misses, 0);
    g_ptr_array_set_size(region->intervals, 0);
    FOR_EACH (struct thread, thread, region->threads) {
        summary_add(&region->summary, &thread->summary);
        list_peaks(region, thread);
    }
    g_ptr_array_sort(region->peaks, order_peaks);
    g_ptr_array_sort(region->kept, order_peaks);
    g_ptr_array_sort(region->busiest, order_busiest);
    g_ptr_array_sort(region->misses, order_misses);
    g_ptr_array_sort(region->intervals, order_peaks);
    waits_sort(region->unfinished_waits);
    fold_variants(region->variants);
    region_fold_hazards(region);
    region_fold_callers(region);
    g_ptr_array_sort(region->callers, order_callers);
    region->typical_interval =
        typical_interval((struct thread *const *)region->threads->pdata, region->threads->len);
}

static void warn(struct capture *capture, const char *text)
{
    /* A region's cases follow one another, and may all have the same to say. */
    GPtrArray *warnings = capture->warnings;
    if (!warnings->len || warnings->pdata[warnings->len - 1] != text)
        g_ptr_array_add(warnings, (void *)text);
}

const char *describe_unmeasured_budget(const struct capture *capture, const struct region *region)
{
    const char *metric = region->unmeasured_budget;
    return intern_format("the program's budget for \"%s\" was never applied, as %s was not "
                         "measured (the %s backend measured %s)",
                         region->name, g_str_equal(metric, "ns") ? "time" : fmt("\"%s\"", metric),
                         capture->backend, capture->metrics[0]);
}

static void warn_of_open_iterations(struct capture *capture)
{
    uint64_t count = 0;
    FOR_EACH (const struct region, region, capture->regions)
        FOR_EACH (const struct thread, thread, region->threads)
            if (thread->summary.open && ++count <= MAX_OPEN_WARNINGS)
                warn(capture, intern_format("region \"%s\" was still open on thread \"%s\"; that "
                                            "iteration is not in the figures",
                                            region->name, thread->name));
    FOR_EACH (const struct region, region, capture->regions)
        if (region->open_jobs && ++count <= MAX_OPEN_WARNINGS)
            warn(capture,
                 intern_format(
                     "%sregion \"%s\" has %s that never ended, and so %s not in the figures",
                     capture->state == RUN_COMPLETE ? "misuse: " : "", region->name,
                     fmt_plural(region->open_jobs, "job"), region->open_jobs == 1 ? "is" : "are"));
    if (count > MAX_OPEN_WARNINGS)
        warn(capture, intern_format("a region was still open in %" G_GUINT64_FORMAT " more places",
                                    count - MAX_OPEN_WARNINGS));
}

static void warn_of_doubt(struct capture *capture, unsigned doubt)
{
    FOR_EACH (const struct region, region, capture->regions)
        if (region->incidents[doubt] && doubt == PP_INLINED_CALLS)
            warn(capture, intern_format("the count of region \"%s\" is not exact: %s", region->name,
                                        pp_incident_text(doubt)));
        else if (region->incidents[doubt])
            warn(capture, intern_format("the count of region \"%s\" is not exact: %s (%s)",
                                        region->name, pp_incident_text(doubt),
                                        fmt_plural(region->incidents[doubt], "iteration")));
}

static void warn_of_incidents(struct capture *capture)
{
    for (unsigned i = 0; i < INCIDENT_SLOTS; i++) {
        const struct incident *incident = &capture->incidents[i];
        if (!incident->count)
            continue;
        if (pp_doubt_name(i)) {
            warn_of_doubt(capture, i);
            continue;
        }
        const char *where =
            incident->region ? intern_format(", first in region \"%s\"", incident->region) : "";
        warn(capture, intern_format("%s (%s%s)", pp_incident_text(i),
                                    fmt_plural(incident->count, "time"), where));
    }
}

static void sort_without_repeats(GPtrArray *origins)
{
    g_ptr_array_sort(origins, order_origins);
    guint count = 0;
    for (guint i = 0; i < origins->len; i++) {
        struct origin *origin = g_steal_pointer(&origins->pdata[i]);
        if (count && order_origins(&origin, &origins->pdata[count - 1]) == 0)
            g_free(origin);
        else
            origins->pdata[count++] = origin;
    }
    g_ptr_array_set_size(origins, (int)count);
}

static void drop_void_warnings(struct capture *capture)
{
    for (guint i = capture->stored_warnings->len; i--;) {
        const struct warning *warning = capture->stored_warnings->pdata[i];
        if (warning->region && capture_region(capture, warning->region))
            g_ptr_array_remove_index(capture->stored_warnings, i);
    }
}

static void warn_of_unmeasured_budgets(struct capture *capture)
{
    FOR_EACH (const struct region, region, capture->regions)
        if (region->unmeasured_budget)
            warn(capture, describe_unmeasured_budget(capture, region));
}

void capture_finish(struct capture *capture)
{
    FOR_EACH (struct region, region, capture->regions)
        finish_region(region);
    g_autoptr(GHashTable) cases = g_hash_table_new(NULL, NULL);
    FOR_EACH (const struct region, region, capture->regions)
        if (region_has_run(region))
            g_hash_table_add(cases, (void *)region->test_case);
    capture->case_count = g_hash_table_size(cases);
    drop_void_warnings(capture);
    capture_fold_lists(capture);
    sort_without_repeats(capture->origins);
    g_ptr_array_sort(capture->candidates, order_candidates);
    if (capture->processes > 1)
        g_ptr_array_sort(capture->stored_warnings, order_warnings);
    g_ptr_array_set_size(capture->warnings, 0);
    FOR_EACH (const struct warning, warning, capture->stored_warnings)
        if (!warning->region || capture->state != RUN_RUNNING)
            warn(capture, warning->text);
    if (capture->valgrind[0] && g_str_has_prefix(capture->model, "cortex-m4"))
        warn(capture, "this model prices x86 code, and is typically 34% off a real Cortex-M4; "
                      "`peakprof-run --target cortex-m4` runs the firmware itself");
    warn_of_unmeasured_budgets(capture);
    if (capture->state != RUN_RUNNING)
        warn_of_open_iterations(capture);
    warn_of_incidents(capture);
}
