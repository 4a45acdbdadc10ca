/* SPDX-License-Identifier: MIT */
/* Pairs the iterations of two runs, and notices where the runs differed. */
#include "comparison.h"

#include <math.h>
#include <string.h>

#include "kernel_work.h"
#include "tools/report/model/cases.h"
#include "tools/report/model/hazards.h"
#include "tools/report/model/order.h"
#include "tools/report/util/fmt.h"
#include "tools/report/util/hashing.h"
#include "tools/report/util/intern.h"
#include "verdict.h"

/* What one thread of the deterministic run remembers, by iteration. */
struct memory {
    GHashTable *logged; /* struct logged */
    GHashTable *whole;  /* struct peak */
    bool mixed;         /* of several processes or threads, so that a number names no iteration */
};

struct pairing {
    struct comparison *comparison;
    struct region_comparison *region;
    GArray *peak_pairs; /* struct pair: those that the two logs do not hold */
    GHashTable *peaks;  /* struct real_peak, by its real one */
    uint64_t unlike_threads;
    uint64_t mixed_threads;
    uint64_t unlike_tags;
    const char *first_unlike_thread;
    const char *first_unlike_tags;
};

static void warn(struct comparison *comparison, const char *text)
{
    g_ptr_array_add(comparison->warnings, (void *)intern(text));
}

static GHashTable *by_iteration(void)
{
    return g_hash_table_new(hash_word, g_int64_equal);
}

static GPtrArray *whole_iterations(const struct thread *thread)
{
    GPtrArray *peaks = g_ptr_array_new();
    g_ptr_array_extend(peaks, thread->peaks, NULL, NULL);
    g_ptr_array_extend(peaks, thread->kept, NULL, NULL);
    if (thread->slowest)
        g_ptr_array_add(peaks, thread->slowest);
    return peaks;
}

static void remember(struct memory *memory, const struct thread *thread)
{
    FOR_EACH (struct logged, logged, thread->log)
        memory->mixed |= !g_hash_table_insert(memory->logged, &logged->iteration, logged);
    g_autoptr(GPtrArray) peaks = whole_iterations(thread);
    FOR_EACH (struct peak, peak, peaks) {
        const struct origin *first = &((const struct peak *)peaks->pdata[0])->origin;
        memory->mixed |= peak->origin.pid != first->pid || peak->origin.host != first->host;
        struct peak *namesake = g_hash_table_lookup(memory->whole, &peak->iteration);
        memory->mixed |= namesake && namesake->thread != thread;
        g_hash_table_insert(memory->whole, &peak->iteration, peak);
    }
}

/* A job may end on another thread in each run. */
static struct memory memory_of(const struct region *deterministic, const struct thread *real)
{
    struct memory memory = {by_iteration(), by_iteration(), false};
    const struct thread *twin = twin_thread(deterministic, real);
    if (deterministic->jobs) {
        FOR_EACH (const struct thread, thread, deterministic->threads)
            if (thread->rank == real->rank)
                remember(&memory, thread);
    } else if (twin) {
        memory.mixed = twin->folded > 1;
        remember(&memory, twin);
    }
    if (memory.mixed) {
        g_hash_table_remove_all(memory.logged);
        g_hash_table_remove_all(memory.whole);
    }
    return memory;
}

/* An iteration that is no peak costs at most as much as the least of them. */
static uint64_t upper_bound(const struct thread *thread, uint64_t iteration)
{
    uint64_t bound = thread->summary.metrics[0].figures.max;
    FOR_EACH (const struct peak, peak, thread->peaks) {
        bound = peak->values[0];
        if (peak->iteration == iteration)
            break;
    }
    return iteration < thread->summary.warmup.count ? MAX(bound, thread->summary.warmup.max)
                                                    : bound;
}

static const char *fmt_tags_or_none(struct tags tags)
{
    g_autofree char *raw = tags_to_text(tags);
    return tags.size ? fmt_within(raw, 120) : "none";
}

static void compare_tags(struct pairing *pairing, uint64_t iteration, struct tags deterministic,
                         struct tags real)
{
    if (real.size == deterministic.size && memcmp(real.bytes, deterministic.bytes, real.size) == 0)
        return;
    if (!pairing->unlike_tags++)
        pairing->first_unlike_tags =
            fmt("iteration %" G_GUINT64_FORMAT " has %s natively, and %s under Valgrind", iteration,
                fmt_tags_or_none(real), fmt_tags_or_none(deterministic));
}

static void pair_iterations(struct pairing *pairing, const struct thread *real,
                            const struct memory *memory)
{
    g_autoptr(GHashTable) paired = by_iteration();
    FOR_EACH (struct logged, logged, real->log) {
        const struct logged *twin = g_hash_table_lookup(memory->logged, &logged->iteration);
        const struct peak *whole = g_hash_table_lookup(memory->whole, &logged->iteration);
        if (!twin && !whole)
            continue;
        struct pair pair = {real, logged->iteration, twin ? twin->values[0] : whole->values[0],
                            logged->values[0]};
        g_array_append_val(twin ? pairing->region->pairs : pairing->peak_pairs, pair);
        g_hash_table_add(paired, &logged->iteration);
        if (twin)
            compare_tags(pairing, logged->iteration, twin->tags, logged->tags);
    }
    g_autoptr(GPtrArray) peaks = whole_iterations(real);
    FOR_EACH (struct peak, peak, peaks) {
        const struct logged *logged = g_hash_table_lookup(memory->logged, &peak->iteration);
        const struct peak *twin = g_hash_table_lookup(memory->whole, &peak->iteration);
        if (!twin && !logged)
            continue;
        struct pair pair = {real, peak->iteration, twin ? twin->values[0] : logged->values[0],
                            peak->values[0]};
        struct real_peak *judged = g_hash_table_lookup(pairing->peaks, peak);
        if (judged)
            *judged =
                (struct real_peak){peak, twin, true, pair.deterministic, VERDICT_UNKNOWN, NULL};
        if (!g_hash_table_add(paired, &peak->iteration))
            continue;
        g_array_append_val(pairing->peak_pairs, pair);
        /* A log has less room for tags than a peak, so only like is compared with like. */
        if (twin)
            compare_tags(pairing, peak->iteration, twin->tags, peak->tags);
    }
}

static void compare_counts(struct pairing *pairing, const struct thread *deterministic,
                           const struct thread *real)
{
    uint64_t ours = real ? real->summary.metrics[0].figures.count : 0;
    uint64_t theirs = deterministic ? deterministic->summary.metrics[0].figures.count : 0;
    if (ours != theirs && !pairing->unlike_threads++)
        pairing->first_unlike_thread = fmt("thread \"%s\" ran %s natively, and %s under Valgrind",
                                           fmt_text((real ? real : deterministic)->name),
                                           fmt_plural(ours, "iteration"), fmt_count(theirs));
}

static void pair_threads(struct pairing *pairing)
{
    const struct region_comparison *region = pairing->region;
    FOR_EACH (const struct thread, real, region->real->threads) {
        struct memory memory = memory_of(region->deterministic, real);
        if (!region->real->jobs)
            compare_counts(pairing, twin_thread(region->deterministic, real), real);
        pairing->mixed_threads += memory.mixed;
        pair_iterations(pairing, real, &memory);
        g_hash_table_unref(memory.logged);
        g_hash_table_unref(memory.whole);
    }
    FOR_EACH (const struct thread, thread, region->deterministic->threads)
        if (!region->real->jobs && !twin_thread(region->real, thread))
            compare_counts(pairing, thread, NULL);
}

static void warn_of_differences(const struct pairing *pairing)
{
    const char *name = fmt_region_in_case(pairing->comparison->real, pairing->region->real);
    const struct region_comparison *region = pairing->region;
    if (region->real->jobs != region->deterministic->jobs)
        warn(pairing->comparison,
             fmt("the runs differed in region %s, so its verdicts may be wrong: it had %s "
                 "natively, and %s under Valgrind",
                 name, fmt_plural(region->real->jobs, "job"),
                 fmt_count(region->deterministic->jobs)));
    if (pairing->unlike_threads)
        warn(pairing->comparison,
             fmt("the runs differed in region %s, so its verdicts may be wrong: the counts "
                 "differ on %s; %s",
                 name, fmt_plural(pairing->unlike_threads, "thread"),
                 pairing->first_unlike_thread));
    if (pairing->unlike_tags)
        warn(pairing->comparison,
             fmt("the runs differed in region %s, so its verdicts may be wrong: the tags "
                 "differ in %s; %s",
                 name, fmt_plural(pairing->unlike_tags, "paired iteration"),
                 pairing->first_unlike_tags));
    if (pairing->mixed_threads)
        warn(pairing->comparison,
             fmt("in region %s, the iterations of %s cannot be paired: several processes or "
                 "ended threads share the name. peakprof_thread_register() gives each its own",
                 name, fmt_plural(pairing->mixed_threads, "thread")));
}

static double correlation_of(const GArray *array)
{
    const struct pair *pairs = (const void *)array->data;
    double mean_x = 0;
    double mean_y = 0;
    double xx = 0;
    double yy = 0;
    double xy = 0;
    /* Running means, since sums of squares would cancel. */
    for (guint i = 0; i < array->len; i++) {
        double dx = (double)pairs[i].deterministic - mean_x;
        double dy = (double)pairs[i].real - mean_y;
        double weight = (double)i / (i + 1);
        mean_x += dx / (i + 1);
        mean_y += dy / (i + 1);
        xx += weight * dx * dx;
        yy += weight * dy * dy;
        xy += weight * dx * dy;
    }
    return xx > 0 && yy > 0 ? CLAMP(xy / sqrt(xx * yy), -1, 1) : NAN;
}

static void list_real_peaks(struct pairing *pairing)
{
    const struct region *real = pairing->region->real;
    g_autoptr(GPtrArray) peaks = g_ptr_array_new();
    g_ptr_array_extend(peaks, real->peaks, NULL, NULL);
    guint index;
    FOR_EACH (struct peak, peak, real->kept)
        if (peak->slowest && !sorted_find(peak->thread->peaks, peak, order_peaks, &index))
            g_ptr_array_add(peaks, peak);
    g_ptr_array_sort(peaks, order_peaks);
    GArray *list = g_array_set_size(pairing->region->real_peaks, peaks->len);
    for (guint i = 0; i < peaks->len; i++) {
        struct real_peak *peak = &g_array_index(list, struct real_peak, i);
        peak->real = peaks->pdata[i];
        g_hash_table_insert(pairing->peaks, peaks->pdata[i], peak);
    }
}

static bool has_reached(const struct thread *thread, uint64_t iteration)
{
    const struct summary *summary = &thread->summary;
    return iteration <
           summary->metrics[0].figures.count + summary->warmup.count + summary->cancelled;
}

static void judge(const struct comparison *comparison, const struct region_comparison *region,
                  struct real_peak *peak)
{
    if (!peak->paired && region->real->jobs) {
        FOR_EACH (const struct thread, thread, region->deterministic->threads)
            peak->deterministic =
                MAX(peak->deterministic,
                    MAX(upper_bound(thread, peak->real->iteration), thread->summary.warmup.max));
        if (peak->real->iteration >= region->deterministic->jobs)
            return;
    } else if (!peak->paired) {
        const struct thread *twin = twin_thread(region->deterministic, peak->real->thread);
        if (!twin || !has_reached(twin, peak->real->iteration)) {
            peak->deterministic = region->deterministic->summary.metrics[0].figures.max;
            return;
        }
        peak->deterministic = upper_bound(twin, peak->real->iteration);
    }
    struct weighing weighing = weigh_peak(comparison, region, peak);
    if (!region_is_in_doubt(region->deterministic))
        peak->verdict = verdict_of(peak, &weighing);
    if (peak->verdict != VERDICT_MACHINE || !weighing.may_be_in_kernel)
        return;
    g_autoptr(GPtrArray) calls = possible_system_calls(region->deterministic, peak->twin);
    if (calls->len || !capture_sees(comparison->deterministic, PP_HAZARD_SYSCALL)) {
        peak->verdict = VERDICT_UNKNOWN;
        peak->uncounted_calls = g_steal_pointer(&calls);
    }
}

/* A tie for the worst counts too, unless the usual iteration is in it. */
static bool has_same_peak(const struct region_comparison *region)
{
    if (!region->real_peaks->len || !region->deterministic->peaks->len)
        return false;
    const struct real_peak *real = &g_array_index(region->real_peaks, struct real_peak, 0);
    const struct peak *worst = region->deterministic->peaks->pdata[0];
    uint64_t median = summary_percentile(&region->deterministic->summary, 500);
    return real->paired && real->deterministic == worst->values[0] &&
           (pp_bucket(worst->values[0]) > pp_bucket(median) ||
            (worst->iteration == real->real->iteration &&
             worst->thread == twin_thread(region->deterministic, real->real->thread)));
}

static struct region_comparison *compare_region(struct comparison *comparison,
                                                const struct region *deterministic,
                                                const struct region *real)
{
    struct region_comparison *region = g_new0(struct region_comparison, 1);
    region->deterministic = deterministic;
    region->real = real;
    region->pairs = g_array_new(false, false, sizeof(struct pair));
    region->real_peaks = g_array_new(false, true, sizeof(struct real_peak));
    g_autoptr(GArray) peak_pairs = g_array_new(false, false, sizeof(struct pair));
    g_autoptr(GHashTable) peaks = g_hash_table_new(NULL, NULL);
    struct pairing pairing = {
        .comparison = comparison, .region = region, .peak_pairs = peak_pairs, .peaks = peaks};
    list_real_peaks(&pairing);
    pair_threads(&pairing);
    warn_of_differences(&pairing);
    region->mixed = pairing.mixed_threads > 0;
    /* Peaks are chosen for their cost, and would bias the correlation. */
    region->from_logs = region->pairs->len > 0;
    region->correlation = correlation_of(region->pairs);
    g_array_append_vals(region->pairs, peak_pairs->data, peak_pairs->len);
    for (guint i = 0; i < region->real_peaks->len; i++)
        judge(comparison, region, &g_array_index(region->real_peaks, struct real_peak, i));
    region->same_peak = has_same_peak(region);
    return region;
}

static void region_comparison_free(struct region_comparison *region)
{
    for (guint i = 0; i < region->real_peaks->len; i++)
        g_clear_pointer(&g_array_index(region->real_peaks, struct real_peak, i).uncounted_calls,
                        g_ptr_array_unref);
    g_array_unref(region->pairs);
    g_array_unref(region->real_peaks);
    g_free(region);
}

static const struct region *twin_that_ran(const struct capture *capture, const struct region *of)
{
    const struct region *region = capture_region_in(capture, of->name, of->test_case);
    return iterations_of(region) ? region : NULL;
}

/* Every process is asked to keep the real peaks of all, and the counted run has the real one's
 * budgets. A peak that stays unpaired says so itself. */
static bool is_of_shared_setting(const struct capture *run, const char *text, bool is_shared)
{
    FOR_EACH (const struct warning, warning, run->stored_warnings)
        if (warning->text == text)
            return (warning->code == PP_WARNING_UNUSED_KEEP && run->processes > 1) ||
                   (warning->code == PP_WARNING_BUDGET && !is_shared &&
                    capture_is_deterministic(run));
    return false;
}

static void warn_of_run(struct comparison *comparison, const struct capture *run,
                        const struct capture *other, const char *where)
{
    FOR_EACH (const struct region, region, run->regions)
        if (iterations_of(region) && !twin_that_ran(other, region))
            warn(comparison, fmt("the runs differed: region %s ran only %s, and is left out",
                                 fmt_region_in_case(run, region), where));
    FOR_EACH (const char, warning, run->warnings) {
        bool is_shared = g_ptr_array_find(other->warnings, warning, NULL);
        if (!is_of_shared_setting(run, warning, is_shared) &&
            (!is_shared || run == comparison->real))
            warn(comparison, fmt("%s: %s", is_shared ? "in both runs" : where, fmt_text(warning)));
    }
}

struct comparison *comparison_new(const struct capture *first, const struct capture *second,
                                  GError **error)
{
    bool in_order = capture_is_deterministic(first);
    if (in_order == capture_is_deterministic(second)) {
        g_set_error(error, REPORT_ERROR, 0,
                    "one capture must be made under Valgrind and one natively, but %s and %s were "
                    "both made %s. `peakprof-run --compare` makes such a pair; `peakprof-report "
                    "check --baseline` compares two of a kind.",
                    first->path, second->path, in_order ? "under Valgrind" : "natively");
        return NULL;
    }
    struct comparison *comparison = g_new(struct comparison, 1);
    *comparison = (struct comparison){
        .deterministic = in_order ? first : second,
        .real = in_order ? second : first,
        .regions = g_ptr_array_new_with_free_func((GDestroyNotify)region_comparison_free),
        .warnings = g_ptr_array_new()};
    FOR_EACH (const struct region, real, comparison->real->regions) {
        const struct region *twin = twin_that_ran(comparison->deterministic, real);
        if (twin && iterations_of(real))
            g_ptr_array_add(comparison->regions, compare_region(comparison, twin, real));
    }
    warn_of_run(comparison, comparison->real, comparison->deterministic, "natively");
    warn_of_run(comparison, comparison->deterministic, comparison->real, "under Valgrind");
    return comparison;
}

void comparison_free(struct comparison *comparison)
{
    if (!comparison)
        return;
    g_ptr_array_unref(comparison->regions);
    g_ptr_array_unref(comparison->warnings);
    g_free(comparison);
}
