/* SPDX-License-Identifier: MIT */
/* The capture's arithmetic, parsers and packing, at the edges that whole programs never reach. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "format/pack.h"
#include "settings/quantity.h"
#include "unit.h"

TEST(buckets_tile_every_value_within_one_percent)
{
    uint64_t next = 0;
    for (unsigned bucket = 0; bucket < PP_BUCKETS; bucket++) {
        uint64_t low = pp_bucket_low(bucket);
        uint64_t high = pp_bucket_high(bucket);
        assert_int_equal(low, next);
        assert_int_equal(pp_bucket(low), bucket);
        assert_int_equal(pp_bucket(high), bucket);
        assert_true((high - low + 1) / 2 <= low / 100);
        next = high + 1;
    }
    assert_int_equal(next - 1, UINT64_MAX);
}

TEST(small_spread_around_a_huge_mean_is_kept)
{
    struct pp_figures figures = {0};
    for (uint64_t i = 0; i < 1001; i++)
        pp_figures_add(&figures, ((uint64_t)1 << 52) + i);
    assert_true(fabs(pp_figures_deviation(&figures) - sqrt((1001.0 * 1001 - 1) / 12)) < 1e-9);
}

TEST(merging_equals_adding)
{
    struct pp_figures whole = {0};
    struct pp_figures parts[3] = {{0}};
    for (int i = 0; i < 1000; i++) {
        uint64_t value = next_random() >> 20;
        pp_figures_add(&whole, value);
        pp_figures_add(&parts[value % 2], value);
    }
    pp_figures_merge(&parts[2], &parts[1]);
    pp_figures_merge(&parts[2], &parts[0]);
    assert_memory_equal(&whole, &parts[2], sizeof(whole));
}

TEST(percentiles_use_the_nearest_rank)
{
    static uint64_t histogram[PP_BUCKETS];
    struct pp_figures figures = {0};
    assert_int_equal(pp_percentile(histogram, &figures, 500), 0);
    for (uint64_t value = 1; value <= 101; value++) {
        pp_figures_add(&figures, value);
        histogram[pp_bucket(value)]++;
    }
    assert_int_equal(pp_percentile(histogram, &figures, 500), 51);
    assert_int_equal(pp_percentile(histogram, &figures, 990), 100);
    assert_int_equal(pp_percentile(histogram, &figures, 999), 101);
}

TEST(counts_are_read_as_people_write_them)
{
    static const char *const good[] = {"40000",  " 40,000 ", "40 000", "40\u202f000",
                                       "40_000", "40k",      "0.04M"};
    static const char *const bad[] = {
        "", "-1", "40.000", "4,50", "1.5", "1e3", "18446744073709551616"};
    uint64_t count = 0;
    for (size_t i = 0; i < PP_COUNT(good); i++) {
        assert_null(pp_parse_count(pp_span_of(good[i]), &count));
        assert_int_equal(count, 40000);
    }
    for (size_t i = 0; i < PP_COUNT(bad); i++)
        assert_non_null(pp_parse_count(pp_span_of(bad[i]), &count));
}

TEST(percentages_need_their_sign)
{
    uint64_t millionths = 0;
    assert_null(pp_parse_percent(pp_span_of("+0,5 %"), &millionths));
    assert_int_equal(millionths, 5000);
    assert_non_null(strstr(pp_parse_percent(pp_span_of("0.02"), &millionths), "ambiguous"));
}

TEST(budget_lists_allow_commas_in_names_and_numbers)
{
    static const struct {
        const char *region;
        const char *metric;
        uint64_t limit;
    } expected[] = {{"f(a,b)", "instructions", 40000}, {"g", "ns", 1500000}, {"h", "", 2000}};
    struct pp_span list = pp_span_of("f(a,b)=40,000 instructions, g = 1,5 ms;h=2k");
    for (size_t i = 0; i < PP_COUNT(expected); i++) {
        struct pp_budget budget;
        assert_null(pp_parse_budget(pp_next_budget(&list), &budget));
        assert_true(pp_equals(budget.region, expected[i].region));
        assert_true(pp_equals(budget.metric, expected[i].metric));
        assert_int_equal(budget.limit, expected[i].limit);
    }
    assert_int_equal(list.length, 0);
}

TEST(packing_round_trips_and_notices_damage)
{
    enum { HEADER = sizeof(struct pp_section) };
    for (uint32_t size = HEADER + 8; size < 2048; size += 8) {
        struct pp_section *section = calloc(1, size);
        struct pp_section *packed = calloc(1, PP_PACKED_BOUND(size));
        struct pp_section *unpacked = calloc(1, size);
        *section = (struct pp_section){.type = PP_SECTION_ROW, .id = 7, .size = size};
        for (uint32_t at = HEADER; at < size; at += 8)
            ((uint64_t *)(void *)section)[at / 8] =
                next_random() % 3 < size % 5 ? next_random() : 0;
        pp_section_pack(packed, section);
        assert_in_range(packed->packed_size, HEADER, PP_PACKED_BOUND(size));
        assert_true(pp_section_unpack(unpacked, packed));
        assert_memory_equal(unpacked + 1, section + 1, size - HEADER);
        ((uint8_t *)packed)[HEADER + next_random() % (packed->packed_size - HEADER)] ^= 4;
        assert_false(pp_section_unpack(unpacked, packed));
        free(section);
        free(packed);
        free(unpacked);
    }
}

TEST(half_written_section_is_never_copied)
{
    struct pp_section live = {.size = sizeof(live)};
    struct pp_section copy;
    pp_section_begin_rewrite(&live);
    assert_false(pp_section_snapshot(&copy, &live, sizeof(live)));
    pp_section_end_rewrite(&live);
    assert_true(pp_section_snapshot(&copy, &live, sizeof(live)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(buckets_tile_every_value_within_one_percent),
        cmocka_unit_test(small_spread_around_a_huge_mean_is_kept),
        cmocka_unit_test(merging_equals_adding),
        cmocka_unit_test(percentiles_use_the_nearest_rank),
        cmocka_unit_test(counts_are_read_as_people_write_them),
        cmocka_unit_test(percentages_need_their_sign),
        cmocka_unit_test(budget_lists_allow_commas_in_names_and_numbers),
        cmocka_unit_test(packing_round_trips_and_notices_damage),
        cmocka_unit_test(half_written_section_is_never_copied),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
