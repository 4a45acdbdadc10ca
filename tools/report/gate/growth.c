/* SPDX-License-Identifier: MIT */
/* A region against the baseline's. */
#include <string.h>

#include "findings.h"

enum { COMPARED_PEAKS = 16 };

/* A gain is worth a new baseline from here on, and from the growth that is allowed. */
static const double NOTICEABLE_GAIN = 0.02;

/* Costliest first. */
static GPtrArray *earlier_iterations(const struct region *baseline, const struct peak *worst)
{
    if (baseline->outline)
        return g_ptr_array_ref(baseline->outline->iterations);
    GPtrArray *earlier = whole_profiles_new();
    g_autoptr(GPtrArray) peaks = region_whole_iterations(baseline);
    FOR_EACH (const struct peak, peak, peaks) {
        struct whole_profile whole = {peak->iteration, peak->values[0],
                                      peak->thread_name != worst->thread_name ||
                                          peak->origin.rank != worst->origin.rank,
                                      NULL};
        bool same = whole.iteration == worst->iteration && !whole.is_on_other_thread;
        if (!peak->warmup && (same || earlier->len < COMPARED_PEAKS) &&
            (whole.profile = profile_of_peak(peak)))
            g_ptr_array_add(earlier, g_memdup2(&whole, sizeof(whole)));
    }
    return earlier;
}

/* The same iteration of the baseline, unless another kind has become the worst and is much more
 * like another one that the baseline has whole. NULL for its mean. */
static const struct whole_profile *matching(const struct finding *finding, struct profile *now,
                                            const GPtrArray *earlier, struct profile *mean)
{
    const struct whole_profile *nearest = NULL;
    double least = profile_distance(now, mean);
    for (guint i = earlier->len; i--;) {
        const struct whole_profile *whole = earlier->pdata[i];
        bool same = whole->iteration == finding->peak->iteration && !whole->is_on_other_thread;
        if (same && whole->cost == finding->reference)
            return whole;
        double distance = profile_distance(now, whole->profile) / (same ? 2 : 1);
        if (distance <= least) {
            least = distance;
            nearest = whole;
        }
    }
    return nearest;
}

/* Code known only by its offset looks new once it has moved, or has got its name back. */
static bool blames_renamed_code(const struct explanation *explanation)
{
    if (!explanation || explanation->change != CHANGE_NEW)
        return false;
    guint depth = 0;
    g_ptr_array_find(explanation->path, explanation->changed, &depth);
    const struct contrast *parent = depth ? explanation->path->pdata[depth - 1] : explanation->root;
    double vanished = 0;
    FOR_EACH (const struct contrast, child, parent->children)
        if (child->subject.total <= 0 && strstr(child->function, "+0x"))
            vanished += child->reference.total;
    return vanished > MIN(explanation->changed->subject.total, parent->reference.total) / 2;
}

/* Where all iterations cost the same, the one that is there stands for them. */
static struct profile *mean_of_outline(const struct outline *outline)
{
    return outline->mean || !outline->iterations->len
               ? outline->mean
               : ((const struct whole_profile *)outline->iterations->pdata[0])->profile;
}

/* Growth may lie in the lines that a text baseline leaves out. A line is blamed only if it has
 * more than they can have, and with its share of the whole. */
static void allow_for_unlisted_lines(struct explanation *explanation)
{
    if (!explanation || !explanation->blame)
        return;
    const struct culprit *first = blame_culprit(explanation->blame, 0);
    double listed = (first->subject.cost - first->reference.cost) / first->share;
    double whole = explanation->root->subject.total - explanation->root->reference.total;
    if (whole - listed > first->share * listed) {
        g_clear_pointer(&explanation->blame, blame_free);
        return;
    }
    GArray *culprits = explanation->blame->culprits;
    for (guint i = 0; i < culprits->len && whole > listed; i++)
        g_array_index(culprits, struct culprit, i).share *= listed / whole;
}

static void explain_rise(struct check *check, struct finding *finding, const struct region *region,
                         const struct region *baseline)
{
    if (finding->statistic == STATISTIC_MAX)
        finding->peak = worst_peak(region, 0);
    g_autoptr(Profile) now =
        finding->peak ? profile_of_peak(finding->peak) : profile_of_mean(region);
    g_autoptr(Profile) own_mean = profile_of_mean(baseline);
    struct profile *before = baseline->outline ? mean_of_outline(baseline->outline) : own_mean;
    g_autoptr(GPtrArray) earlier =
        finding->peak && now && before ? earlier_iterations(baseline, finding->peak) : NULL;
    const struct whole_profile *against = earlier ? matching(finding, now, earlier, before) : NULL;
    if (against) {
        finding->is_against_iteration = true;
        finding->against_iteration = against->iteration;
        finding->against_cost = against->cost;
        before = against->profile;
    }
    for (enum detail detail = REAL_FUNCTIONS; detail <= WITH_INLINED; detail++) {
        finding->explanations[detail] = explain_growth(now, before, detail);
        if (before && before->floor > 0)
            allow_for_unlisted_lines(finding->explanations[detail]);
    }
    if (!blames_renamed_code(finding->explanations[REAL_FUNCTIONS]))
        return;
    forget_explanations(finding);
    check_warn(check,
               fmt("the path that grew in region %s is unknown, since the baseline has offsets "
                   "in place of names. Keep the symbols, and make a baseline with peakprof-run or "
                   "`peakprof-report merge`, which store the names",
                   fmt_region_in_case(check->capture, region)));
}

static void check_growth(struct check *check, const struct region *region,
                         const struct region *baseline, enum statistic statistic)
{
    long double value = value_of(region, 0, statistic);
    long double before = value_of(baseline, 0, statistic);
    bool failed = grew_too_much(check->rules, value, before);
    struct finding *finding =
        check_add(check, (struct finding){.test = TEST_GROWTH,
                                          .outcome = failed ? OUTCOME_FAILED : OUTCOME_PASSED,
                                          .region = region->name,
                                          .test_case = region->test_case,
                                          .statistic = statistic,
                                          .metric = check->capture->metrics[0],
                                          .value = value,
                                          .reference = before});
    if (failed)
        explain_rise(check, finding, region, baseline);
    else if (capture_is_deterministic(check->capture) &&
             -finding_growth(finding) >
                 MAX(NOTICEABLE_GAIN, (double)check->rules->max_growth / 1e6))
        g_ptr_array_add(check->gains, finding);
    if (!failed && statistic == STATISTIC_MAX)
        check_variants(check, region, baseline);
}

void check_interval(struct check *check, const struct region *region, const struct region *baseline,
                    uint64_t limit)
{
    uint64_t longest = region->summary.longest_interval;
    uint64_t reference = baseline ? baseline->summary.longest_interval : limit;
    if (!longest || (baseline && !reference)) {
        check_stop(check, longest ? check->rules->baseline : check->capture, TEST_WHOLE, region,
                   "it has no interval, as no thread began it twice natively");
        return;
    }
    bool failed = ((long double)longest - reference) * 1000000 >
                  (long double)reference * (baseline ? check->rules->max_growth : 0);
    const struct peak *late = region->intervals->len ? region->intervals->pdata[0] : NULL;
    check_add(check,
              (struct finding){.test = baseline ? TEST_GROWTH : TEST_BUDGET,
                               .outcome = failed ? OUTCOME_FAILED : OUTCOME_PASSED,
                               .region = region->name,
                               .test_case = region->test_case,
                               .statistic = STATISTIC_INTERVAL,
                               .metric = intern("ns"),
                               .value = longest,
                               .reference = reference,
                               .late_iteration = region->summary.longest_interval_iteration,
                               .peak = failed && late && late->values[0] == longest ? late : NULL});
}

void check_against_baseline(struct check *check, const struct region *region)
{
    const struct region *baseline =
        capture_region_in(check->rules->baseline, region->name, region->test_case);
    const char *name = fmt_region_in_case(check->capture, region);
    require_metric(check, check->rules->baseline, baseline, 0);
    if (!iterations_of(baseline)) {
        check_add(check, (struct finding){.test = TEST_GROWTH,
                                          .outcome = OUTCOME_SKIPPED,
                                          .region = region->name,
                                          .test_case = region->test_case});
        return;
    }
    if (!iterations_of(region))
        return;
    if (iterations_of(region) != iterations_of(baseline))
        check_warn(check, fmt("region %s ran %s, but %s in the baseline", name,
                              fmt_plural(iterations_of(region), "iteration"),
                              fmt_count(iterations_of(baseline))));
    if (region->summary.warmup.count != baseline->summary.warmup.count)
        check_warn(check, fmt("region %s has %s set apart as warm-up, but %s in the baseline", name,
                              fmt_plural(region->summary.warmup.count, "iteration"),
                              fmt_count(baseline->summary.warmup.count)));
    for (enum statistic each = 0; each < STATISTIC_INTERVAL; each++)
        if (check->rules->on[each])
            check_growth(check, region, baseline, each);
    if (check->rules->on[STATISTIC_INTERVAL])
        check_interval(check, region, baseline, 0);
}

static void warn_if_unlike(struct check *check, const char *what, const char *now,
                           const char *before)
{
    if (now != before)
        check_warn(check,
                   fmt("the %s differs from the baseline's, which alone can change costs: \"%s\" "
                       "now, \"%s\" then",
                       what, fmt_text(now), fmt_text(before)));
}

void warn_of_baseline(struct check *check)
{
    const struct capture *capture = check->capture;
    const struct capture *baseline = check->rules->baseline;
    warn_if_unlike(check, "processor or its feature set", capture->processor, baseline->processor);
    warn_if_unlike(check, "libc", capture->libc, baseline->libc);
    warn_if_unlike(check, "Valgrind", capture->valgrind, baseline->valgrind);
    warn_if_unlike(check, "counting tool", capture->counter, baseline->counter);
    if (capture->case_count > 1 && capture_lacks_cases(capture))
        check_warn(check,
                   "the baseline has no cases, so all tests count as one, and one's growth can "
                   "hide behind another's; make it again");
    if (capture_sees(baseline, PP_HAZARD_SYSCALL) && !capture_sees(capture, PP_HAZARD_SYSCALL))
        check_warn(check, "this capture could not see system calls, so new ones are not found");
    if (!capture_is_deterministic(capture))
        check_warn(check,
                   "native costs vary from run to run; for a gate that never flakes, measure with "
                   "PEAKPROF_BACKEND=valgrind");
    FOR_EACH (const char, warning, baseline->warnings)
        if (!g_ptr_array_find(capture->warnings, warning, NULL))
            check_warn(check, fmt("in the baseline: %s", fmt_text(warning)));
}
