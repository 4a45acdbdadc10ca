/* SPDX-License-Identifier: MIT */
/* A variant's digest differs in another checkout, so variants are paired in order of cost. */
#include "findings.h"

/* A new array of uint64_t, costliest first. */
static GArray *worsts_of(const struct region *region, bool with_repeats)
{
    GArray *worsts = g_array_new(false, false, sizeof(uint64_t));
    const struct pp_variant *variants = (const void *)region->variants->data;
    for (guint i = 0; i < region->variants->len; i++)
        if (with_repeats || !i || variants[i].worst != variants[i - 1].worst)
            g_array_append_val(worsts, variants[i].worst);
    return worsts;
}

static const struct peak *peak_that_cost(const struct region *region, uint64_t cost)
{
    FOR_EACH (const struct peak, peak, region->peaks)
        if (peak->values[0] == cost)
            return peak;
    return NULL;
}

static void add_largest_growth(struct check *check, const struct region *region, const GArray *now,
                               const GArray *before)
{
    struct finding largest = {0};
    for (guint i = 0; i < now->len; i++) {
        struct finding finding = {.test = TEST_GROWTH,
                                  .outcome = OUTCOME_FAILED,
                                  .region = region->name,
                                  .test_case = region->test_case,
                                  .metric = check->capture->metrics[0],
                                  .value = g_array_index(now, uint64_t, i),
                                  .reference = g_array_index(before, uint64_t, i),
                                  .variant = i + 1,
                                  .variants = now->len};
        if (grew_too_much(check->rules, finding.value, finding.reference) &&
            finding_growth(&finding) > finding_growth(&largest))
            largest = finding;
    }
    if (largest.variant)
        check_add(check, largest)->peak = peak_that_cost(region, (uint64_t)largest.value);
}

void check_variants(struct check *check, const struct region *region, const struct region *baseline)
{
    if (!variants_differ(baseline)) {
        if (variants_differ(region))
            check_warn(check, fmt("region %s has variants that the baseline lacks, so from now on "
                                  "one's growth can hide behind another's; make it again",
                                  fmt_region_in_case(check->capture, region)));
        return;
    }
    if (!region->variants->len)
        return;
    /* The same tests may only have been run more often, or less. */
    bool with_repeats = region->variants->len == baseline->variants->len;
    g_autoptr(GArray) now = worsts_of(region, with_repeats);
    g_autoptr(GArray) before = worsts_of(baseline, with_repeats);
    if (now->len == before->len)
        add_largest_growth(check, region, now, before);
    else
        check_stop(check, check->capture, TEST_WHOLE, region,
                   fmt("it has %s, but %u in the baseline, so they cannot be paired. Those are "
                       "processes that differ in their input, folder or environment: renew the "
                       "baseline, or name them with PEAKPROF_CASE",
                       fmt_plural(region->variants->len, "variant"), baseline->variants->len));
}
