/* SPDX-License-Identifier: MIT */
/* The recorder, driven with chosen costs and held against brute force. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "recorder/finish.h"
#include "recorder/recorder.h"
#include "settings/settings.h"
#include "unit.h"

enum { PEAKS = 5 };

static struct pp_recorder first;
static struct pp_recorder second;
static unsigned released;

static void describe(struct pp_recorder *recorder, struct pp_detail *detail)
{
    (void)recorder, (void)detail;
}

static void count(struct pp_iteration *iteration)
{
    ++*(unsigned *)iteration->attachment;
}

static void release(struct pp_recorder *recorder, void *attachment)
{
    (void)recorder, (void)attachment;
    released++;
}

static const struct pp_recorder_hooks hooks = {describe, count, release, NULL};

static struct pp_iteration *begin(struct pp_recorder *recorder, uint32_t region)
{
    return pp_recorder_begin(recorder, region, pp_recorder_prepare(recorder, region));
}

/* As the library does it: the quick way if that will do. */
static void end(struct pp_recorder *recorder, uint32_t region, uint64_t cost, uint64_t ns)
{
    const uint64_t values[] = {cost, ns};
    if (recorder->top->region == region && pp_recorder_end_quickly(recorder, values, 2, true))
        return;
    if (pp_recorder_match(recorder, region))
        pp_recorder_end(recorder, values, false);
}

static void pass(struct pp_recorder *recorder, uint32_t region, uint64_t cost, uint64_t ns)
{
    struct pp_iteration *iteration = begin(recorder, region);
    iteration->began = iteration->number;
    end(recorder, region, cost, ns);
}

static struct pp_stats stats_of(uint32_t region)
{
    struct pp_stats stats;
    pp_rows_summarise(pp_region_at(region), &stats);
    return stats;
}

static uint64_t incidents_of(uint32_t region, enum pp_incident kind)
{
    return ((const uint64_t *)PP_ITEMS(pp_region_at(region)->record, incidents))[kind];
}

static int descending(const void *a, const void *b)
{
    return (*(const uint64_t *)a < *(const uint64_t *)b) -
           (*(const uint64_t *)a > *(const uint64_t *)b);
}

TEST(peaks_and_percentiles_match_a_sorted_list)
{
    enum { COUNT = 20000 };
    static uint64_t costs[COUNT];
    uint32_t region = pp_region_index("sorted");
    uint64_t longest = 0;
    for (size_t i = 0; i < COUNT; i++) {
        /* Every power of two occurs, which is more than the first record holds. */
        costs[i] = next_random() >> (1 + next_random() % 63);
        uint64_t ns = next_random() % 1000000;
        longest = PP_MAX(longest, ns);
        pass(&first, region, costs[i], ns);
    }
    qsort(costs, COUNT, sizeof(*costs), descending);
    const struct pp_peaks *peaks = &first.rows[region]->peaks;
    assert_int_equal(peaks->costliest.count, PEAKS);
    for (size_t i = 0; i < PEAKS; i++)
        assert_int_equal(*(uint64_t *)PP_ITEMS(peaks->costliest.slots[i], values), costs[i]);
    assert_int_equal(((uint64_t *)PP_ITEMS(peaks->slowest.slots[0], values))[1], longest);
    const uint64_t exact[] = {costs[COUNT / 2], costs[COUNT / 10], costs[COUNT / 100],
                              costs[COUNT / 1000]};
    struct pp_stats stats = stats_of(region);
    assert_int_equal(stats.figures.count, COUNT);
    for (size_t i = 0; i < PP_COUNT(exact); i++)
        assert_in_range(stats.percentiles[i], exact[i] - exact[i] / 100, exact[i] + exact[i] / 100);
}

TEST(bucket_counts_past_32_bits)
{
    static uint64_t sums[PP_BUCKETS];
    uint32_t region = pp_region_index("billions");
    struct pp_row *row = pp_recorder_row(&first, region);
    assert_true(pp_histogram_add(&row->histogram, pp_bucket(1000), UINT32_MAX - 20));
    for (int i = 0; i < 51; i++)
        pass(&first, region, 1000, 1);
    pp_histogram_read(&row->histogram, sums);
    assert_int_equal(sums[pp_bucket(1000)], (uint64_t)UINT32_MAX + 30);
}

TEST(of_equal_costs_the_earliest_stay)
{
    uint32_t region = pp_region_index("equal");
    for (int i = 0; i < 20; i++)
        pass(&first, region, 7, 7);
    for (size_t i = 0; i < PEAKS; i++)
        assert_int_equal(first.rows[region]->peaks.costliest.slots[i]->iteration, i);
}

TEST(iteration_ends_on_the_thread_that_entered_it)
{
    uint32_t region = pp_region_index("handed over");
    unsigned counted = 0;
    int64_t value = 1;
    pp_recorder_row(&second, region);
    begin(&first, region)->attachment = &counted;
    pp_recorder_tag(&first, "left behind", PP_TAG_INT, &value);
    struct pp_iteration *iteration = pp_recorder_leave(&first);
    assert_false(pp_recorder_is_inside(&first));
    assert_int_equal(first.tags.used, 0);
    pp_recorder_enter(&second, iteration);
    end(&second, region, 42, 1);
    assert_int_equal(counted, 1);
    assert_int_equal(stats_of(region).figures.max, 42);
    assert_string_equal(first.rows[region]->peaks.costliest.slots[0]->thread, "second");
}

TEST(losses_are_counted_in_their_own_region)
{
    uint32_t outer = pp_region_index("outer");
    uint32_t inner = pp_region_index("inner");
    unsigned counted = 0;
    released = 0;
    begin(&first, outer);
    begin(&first, inner)->attachment = &counted;
    begin(&first, inner);
    end(&first, outer, 10, 10);
    end(&first, outer, 10, 10);
    assert_int_equal(incidents_of(inner, PP_WRONG_ORDER), 2);
    assert_int_equal(incidents_of(outer, PP_WRONG_ORDER), 0);
    assert_int_equal(incidents_of(outer, PP_END_WITHOUT_BEGIN), 1);
    assert_int_equal(stats_of(outer).figures.count, 1);
    assert_int_equal(counted, 0);
    assert_int_equal(released, 1);
}

TEST(deep_recursion_keeps_its_outermost_iteration_and_its_tags)
{
    enum { DEPTH = 1000 };
    uint32_t region = pp_region_index("recursive");
    for (int64_t level = 0; level < DEPTH; level++) {
        begin(&second, region);
        pp_recorder_tag(&second, "level", PP_TAG_INT, &level);
    }
    for (uint64_t cost = 1; cost <= DEPTH; cost++)
        end(&second, region, cost, 1);
    assert_false(pp_recorder_is_inside(&second));
    assert_int_equal(stats_of(region).figures.count + incidents_of(region, PP_TOO_DEEP), DEPTH);
    assert_int_equal(incidents_of(region, PP_END_WITHOUT_BEGIN), 0);
    const struct pp_peak_record *worst = second.rows[region]->peaks.costliest.slots[0];
    assert_int_equal(worst->iteration, 0);
    assert_int_equal(worst->tags.count, PP_TAG_HEADER + 5 + 8);
}

TEST(kept_iteration_stays_whatever_its_cost)
{
    uint32_t region = pp_region_index("kept");
    for (uint64_t i = 0; i < 100; i++)
        pass(&first, region, i == 61 ? 1 : 1000, 1);
    const struct pp_ranked *kept = &first.rows[region]->peaks.kept->list;
    assert_int_equal(kept->count, 1);
    assert_int_equal(kept->slots[0]->iteration, 61);
}

TEST(evicted_tags_leave_no_bytes)
{
    uint32_t region = pp_region_index("secret");
    for (uint64_t cost = 1; cost <= PEAKS + 1; cost++) {
        begin(&first, region);
        if (cost == 1)
            pp_recorder_tag(&first, "key", PP_TAG_STRING, "swordfish");
        end(&first, region, cost, cost);
    }
    const struct pp_peak_record *spare = first.spare_slot;
    assert_null(memmem(spare, spare->section.size, "swordfish", strlen("swordfish")));
    for (size_t i = 0; i < PEAKS; i++) {
        const struct pp_peak_record *slot = first.rows[region]->peaks.costliest.slots[i];
        assert_null(memmem(slot, slot->section.size, "swordfish", strlen("swordfish")));
    }
}

TEST(ended_threads_fold_with_their_figures_and_peaks)
{
    enum { THREADS = 1100 };
    static struct pp_recorder passing;
    uint32_t region = pp_region_index("short-lived");
    for (uint32_t i = 1; i <= THREADS; i++) {
        pp_recorder_init(&passing, &hooks, i, NULL);
        pass(&passing, region, i, 1);
        pp_recorder_retire(&passing);
    }
    const struct pp_row *folded = pp_region_at(region)->ended_threads;
    assert_int_equal(stats_of(region).figures.sum, THREADS * (THREADS + 1) / 2);
    assert_in_range(stats_of(region).percentiles[2], 1078, 1100);
    for (uint64_t i = 0; i < PEAKS; i++) {
        assert_int_equal(folded->peaks.costliest.slots[i]->score, THREADS - i);
        assert_int_equal(folded->peaks.costliest.slots[i]->row, folded->record->head.section.id);
    }
    assert_string_equal(folded->peaks.costliest.slots[0]->thread, "thread-1100");
}

TEST(reset_forgets_figures_but_not_numbers)
{
    uint32_t region = pp_region_index("reset");
    pass(&first, region, 900, 1);
    pp_session_reset();
    pass(&first, region, 3, 1);
    assert_int_equal(stats_of(region).figures.max, 3);
    assert_int_equal(stats_of(region).percentiles[3], 3);
    assert_int_equal(first.rows[region]->peaks.costliest.slots[0]->iteration, 1);
}

TEST(reply_fills_no_more_than_the_size_that_was_asked_for)
{
    uint64_t older[] = {2 * sizeof(uint64_t), 0, 0};
    const uint64_t reply[] = {3 * sizeof(uint64_t), 5, 6};
    pp_request_reply(older, reply, sizeof(reply));
    assert_memory_equal(older, ((uint64_t[]){2 * sizeof(uint64_t), 5, 0}), sizeof(older));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(peaks_and_percentiles_match_a_sorted_list),
        cmocka_unit_test(bucket_counts_past_32_bits),
        cmocka_unit_test(of_equal_costs_the_earliest_stay),
        cmocka_unit_test(iteration_ends_on_the_thread_that_entered_it),
        cmocka_unit_test(losses_are_counted_in_their_own_region),
        cmocka_unit_test(deep_recursion_keeps_its_outermost_iteration_and_its_tags),
        cmocka_unit_test(kept_iteration_stays_whatever_its_cost),
        cmocka_unit_test(evicted_tags_leave_no_bytes),
        cmocka_unit_test(ended_threads_fold_with_their_figures_and_peaks),
        cmocka_unit_test(reset_forgets_figures_but_not_numbers),
        cmocka_unit_test(reply_fills_no_more_than_the_size_that_was_asked_for),
    };
    clearenv();
    setenv("PEAKPROF_OUTPUT", "/dev/null", true);
    setenv("PEAKPROF_KEEP", "kept:61", true);
    pp_settings_note_start();
    pp_settings_read();
    pp_session_add_metric("cycles");
    pp_session_add_metric("ns");
    pp_recorder_init(&first, &hooks, 0, "first");
    pp_recorder_init(&second, &hooks, 1, "second");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
