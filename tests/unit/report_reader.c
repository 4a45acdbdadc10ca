/* SPDX-License-Identifier: MIT */
/* Records of other releases, later and earlier. */
#include "report_captures.h"

#include "base/text.h"
#include "tools/report/file/format1_records.h"

/* A peak of cost 900 with two nodes, as a release with other sizes would store it. */
static void *peak_with_sizes(uint16_t fixed_size, uint32_t stride)
{
    const struct pp_path_node nodes[] = {{.calls = 1, .total = 900},
                                         {.function = OUTER, .calls = 4, .total = 800}};
    struct pp_peak_record head = {.section = {.type = PP_SECTION_PEAK, .fixed_size = fixed_size},
                                  .row = ROW_ID,
                                  .kind = PP_PEAK_COSTLY,
                                  .iteration = 99,
                                  .cause = CAUSE_BLOCKED};
    size_t size = PP_ROUND_UP((size_t)fixed_size, 8);
    head.values = pp_array_append(&size, sizeof(uint64_t), 1);
    head.nodes = pp_array_append(&size, stride, PP_COUNT(nodes));
    head.section.size = (uint32_t)size;
    char *bytes = memset(g_malloc(size), 0xee, size);
    memcpy(bytes, &head, MIN(fixed_size, sizeof(head)));
    memcpy(bytes + head.values.offset, &(uint64_t){900}, sizeof(uint64_t));
    for (size_t i = 0; i < PP_COUNT(nodes); i++)
        memcpy(bytes + head.nodes.offset + i * stride, &nodes[i], MIN(stride, sizeof(nodes[i])));
    return bytes;
}

static void longer_and_shorter_records_read_right(void **state)
{
    (void)state;
    static const uint16_t sizes[] = {offsetof(struct pp_peak_record, file),
                                     sizeof(struct pp_peak_record), 1000};
    static const uint32_t strides[] = {offsetof(struct pp_path_node, parent),
                                       sizeof(struct pp_path_node), 45};
    for (size_t i = 0; i < 9; i++) {
        GByteArray *file = run_new(true, 1, 100, 900);
        file_add(file, peak_with_sizes(sizes[i / 3], strides[i % 3]));
        g_autoptr(Capture) capture = file_read(file);
        const struct peak *peak = worst_of(capture);
        assert_int_equal(capture->warnings->len, 0);
        assert_int_equal(peak->iteration, 99);
        assert_int_equal(peak->values[0], 900);
        assert_int_equal(peak->cause, i / 3 ? CAUSE_BLOCKED : CAUSE_NONE);
        assert_null(peak->dump);
        assert_int_equal(peak_tree(peak)->self, 100);
        assert_int_equal(node_find(peak_tree(peak), intern("0x10"))->calls, 4);
    }
}

static void arrays_out_of_bounds_are_damage(void **state)
{
    (void)state;
    static const struct pp_array arrays[] = {{200, 40, 3},       {196, 40, 1},
                                             {24, 40, 1},        {0xfffffff8, 8, 1},
                                             {200, 1U << 31, 2}, {200, 0, UINT32_MAX}};
    for (size_t i = 0; i < PP_COUNT(arrays); i++) {
        GByteArray *file = run_new(true, 1, 100, 900);
        struct pp_peak_record *peak = peak_with_sizes(sizeof(*peak), sizeof(struct pp_path_node));
        peak->nodes = arrays[i];
        file_add(file, peak);
        g_autoptr(Capture) capture = file_read(file);
        assert_int_equal(capture->state, RUN_DAMAGED);
        assert_int_equal(step_of(capture)->peaks->len, 0);
    }
}

static void unknown_records_are_skipped_and_counted(void **state)
{
    (void)state;
    GByteArray *file = run_new(true, 1, 100, 900);
    struct pp_peak_record *later = peak_new(5, 1000);
    later->kind = 99;
    file_add(file, later);
    file_add(file, record_new(PP_SECTION_TYPES));
    file_add(file, record_new(PP_SECTION_PADDING));
    file_add(file, peak_new(99, 900));
    g_autoptr(Capture) capture = file_read(file);
    assert_int_equal(capture->state, RUN_COMPLETE);
    assert_int_equal(worst_of(capture)->iteration, 99);
    assert_int_equal(capture->stored_warnings->len, 1);
    const struct warning *warning = capture->stored_warnings->pdata[0];
    assert_int_equal(warning->code, PP_WARNING_UNKNOWN_RECORDS);
    assert_non_null(strstr(warning->text, "2 records"));
}

static void histograms_add_up_beyond_32_bits(void **state)
{
    (void)state;
    GByteArray *file = run_new(true, 1, 10, 900);
    uint64_t counts[PP_BUCKETS] = {[10] = ((uint64_t)3 << 32) + UINT32_MAX, [PP_BUCKETS - 1] = 5};
    file_add(file, histogram_record_new(ROW_ID, counts));
    g_autoptr(Capture) capture = file_read(file);
    assert_int_equal(bucket_of(&step_of(capture)->summary, 10), counts[10] + 99);
    assert_int_equal(bucket_of(&step_of(capture)->summary, PP_BUCKETS - 1), 5);
}

static void *old_record(enum pp_section_type type, uint32_t id, size_t size)
{
    struct pp_section *section = g_malloc0(size);
    *section = (struct pp_section){.type = (uint16_t)type, .id = id, .size = (uint32_t)size};
    return section;
}

/* Under callgrind: one iteration of warm-up, which was kept, and then two more. */
static struct capture *old_capture(uint64_t started)
{
    GByteArray *file = file_new(1);
    struct old_process *process = old_record(PP_SECTION_PROCESS, 0, sizeof(*process));
    process->pid = 42;
    process->started = started;
    process->complete = process->metric_count = 1;
    process->incidents[PP_TAG_CUT] = 6;
    process->incident_regions[PP_TAG_CUT] = REGION_ID;
    PP_COPY(process->backend, "valgrind");
    PP_COPY(process->engine, "callgrind");
    PP_COPY(process->dump_prefix, "dump");
    PP_COPY(process->metrics[0], "instructions");
    file_add(file, process);
    struct old_region *region = old_record(PP_SECTION_REGION, REGION_ID, sizeof(*region) + 8);
    region->budgets[0] = 500;
    g_strlcpy(region->name, "step", 8);
    file_add(file, region);
    struct old_row *row = old_record(PP_SECTION_ROW, ROW_ID, sizeof(*row));
    row->region = REGION_ID;
    row->threads = 1;
    pp_figures_add(&row->warmup, 900);
    pp_figures_add(&row->metrics[0].figures, 10);
    pp_figures_add(&row->metrics[0].figures, 20);
    row->histogram[10] = 1;
    row->pending_bucket = 1 + 20;
    file_add(file, row);
    struct old_peak *peak =
        old_record(PP_SECTION_PEAK, 0, sizeof(*peak) + 2 * sizeof(peak->nodes[0]));
    peak->row = ROW_ID;
    peak->kind = PP_PEAK_KEPT;
    peak->dump = 3;
    peak->values[0] = 900;
    peak->node_count = 2;
    peak->nodes[0] = (struct old_path_node){0, 1, 900, 0, 77};
    peak->nodes[1] = (struct old_path_node){OUTER, 4, 800, 0, 77};
    file_add(file, peak);
    return file_read(file);
}

static void format_1_gains_what_was_guessed(void **state)
{
    (void)state;
    g_autoptr(Capture) capture = old_capture(1000);
    const struct region *step = step_of(capture);
    const struct peak *kept = step->kept->pdata[0];
    assert_int_equal(capture->state, RUN_COMPLETE);
    assert_int_equal(capture->abilities, PP_DETERMINISTIC | PP_FOREIGN_TOOL);
    assert_int_equal(capture->incidents[PP_TAG_CUT].count, 6);
    assert_string_equal(capture->incidents[PP_TAG_CUT].region, "step");
    assert_int_equal(step->budgets[0], 500);
    assert_true(bucket_of(&step->summary, 10) == 1 && bucket_of(&step->summary, 20) == 1);
    assert_true(kept->warmup);
    assert_string_equal(kept->dump, "dump.3");
    const struct recorded_node *callee = &g_array_index(kept->recorded, struct recorded_node, 1);
    assert_true(callee->calls == 4 && callee->total == 800);
    assert_int_equal(callee->site->function->address, OUTER);
    assert_null(callee->site->call);
}

static void format_1_gets_a_stable_process_id(void **state)
{
    (void)state;
    g_autoptr(Capture) first = old_capture(1000);
    g_autoptr(Capture) again = old_capture(1000);
    g_autoptr(Capture) later = old_capture(1001);
    g_autoptr(Capture) unknown = old_capture(0);
    assert_int_not_equal(first->origin.process_id, 0);
    assert_int_equal(first->origin.process_id, again->origin.process_id);
    assert_int_not_equal(first->origin.process_id, later->origin.process_id);
    assert_int_equal(unknown->origin.process_id, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(longer_and_shorter_records_read_right),
        cmocka_unit_test(arrays_out_of_bounds_are_damage),
        cmocka_unit_test(unknown_records_are_skipped_and_counted),
        cmocka_unit_test(histograms_add_up_beyond_32_bits),
        cmocka_unit_test(format_1_gains_what_was_guessed),
        cmocka_unit_test(format_1_gets_a_stable_process_id),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
