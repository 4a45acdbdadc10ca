/* SPDX-License-Identifier: MIT */
#include "cases.h"

#include <string.h>

#include "assemble.h"
#include "merge.h"
#include "tools/report/util/fmt.h"
#include "tools/report/util/intern.h"

static int order_names(const void *first, const void *second)
{
    return strcmp(*(const char *const *)first, *(const char *const *)second);
}

GPtrArray *capture_cases(const struct capture *capture)
{
    GPtrArray *cases = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    FOR_EACH (const struct region, region, capture->regions)
        if (region_has_run(region) && g_hash_table_add(seen, (void *)region->test_case))
            g_ptr_array_add(cases, (void *)region->test_case);
    g_ptr_array_sort(cases, order_names);
    return cases;
}

static int order_by_worst(const void *first, const void *second)
{
    const struct case_figures *a = first;
    const struct case_figures *b = second;
    return FIRST_OF(ORDER(b->costs.max, a->costs.max), strcmp(a->name, b->name));
}

static void note_case(struct region *sum, const struct region *part)
{
    if (!sum->cases)
        sum->cases = g_array_new(false, false, sizeof(struct case_figures));
    struct case_figures figures = {part->test_case, part->summary.metrics[0].figures};
    if (figures.costs.count)
        g_array_append_val(sum->cases, figures);
}

static void name_sum(struct region *sum)
{
    g_array_sort(sum->cases, order_by_worst);
    sum->test_case =
        sum->cases->len == 1 ? g_array_index(sum->cases, struct case_figures, 0).name : intern("");
    if (sum->cases->len < 2)
        g_clear_pointer(&sum->cases, g_array_unref);
}

void capture_fold_cases(struct capture *capture)
{
    GPtrArray *regions = capture->regions;
    guint count = 0;
    for (guint i = 0; i < regions->len; i++) {
        struct region *region = g_steal_pointer(&regions->pdata[i]);
        struct region *sum = count ? regions->pdata[count - 1] : NULL;
        if (!sum || sum->name != region->name) {
            regions->pdata[count++] = region;
            continue;
        }
        if (!sum->cases)
            note_case(sum, sum);
        note_case(sum, region);
        region_merge(capture, sum, region);
        region_free(region);
    }
    if (count == regions->len)
        return;
    g_ptr_array_set_size(regions, (int)count);
    FOR_EACH (struct region, region, regions)
        if (region->cases)
            name_sum(region);
    guint case_count = capture->case_count;
    capture_finish(capture);
    capture->case_count = case_count;
}

void capture_make_one_case(struct capture *capture, const char *name)
{
    capture_fold_cases(capture);
    FOR_EACH (struct region, region, capture->regions)
        region->test_case = name;
}

void capture_keep_case(struct capture *capture, const char *name)
{
    for (guint i = capture->regions->len; i--;) {
        const struct region *region = capture->regions->pdata[i];
        if (region->test_case == name)
            continue;
        for (size_t kind = 0; kind < INCIDENT_SLOTS; kind++) {
            struct incident *incident = &capture->incidents[kind];
            incident->count = less(incident->count, region->incidents[kind]);
            incident->region = region->incidents[kind] ? NULL : incident->region;
        }
        g_ptr_array_remove_index(capture->regions, i);
    }
    const struct region *first = capture->regions->len ? capture->regions->pdata[0] : NULL;
    if (first && first->outline)
        capture->case_count = 1;
    else
        capture_finish(capture);
}

bool variants_differ(const struct region *region)
{
    const struct pp_variant *variants = (const void *)region->variants->data;
    guint count = region->variants->len;
    return count && variants[0].worst != variants[count - 1].worst;
}

const char *fmt_region_in_case(const struct capture *capture, const struct region *region)
{
    const char *name = fmt("\"%s\"", fmt_within(region->name, 80));
    return capture->case_count > 1 && *region->test_case
               ? fmt("%s of case \"%s\"", name, fmt_within(region->test_case, 80))
               : name;
}

bool capture_lacks_cases(const struct capture *capture)
{
    FOR_EACH (const struct region, region, capture->regions)
        if (region_has_run(region) &&
            (!*region->test_case || g_str_equal(region->test_case, TOO_MANY_CASES)))
            return true;
    return false;
}

bool capture_lost_cases(const struct capture *capture)
{
    FOR_EACH (const struct region, region, capture->regions)
        if (g_str_equal(region->test_case, TOO_MANY_CASES))
            return true;
    return false;
}

void captures_pair_cases(struct capture *subject, struct capture *other)
{
    if (MAX(subject->case_count, other->case_count) > 1 && !capture_lacks_cases(subject) &&
        !capture_lacks_cases(other))
        return;
    g_autoptr(GPtrArray) cases = capture_cases(subject);
    const char *name = cases->len == 1 ? cases->pdata[0] : intern("");
    capture_make_one_case(subject, name);
    capture_make_one_case(other, name);
}
