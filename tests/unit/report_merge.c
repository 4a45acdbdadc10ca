/* SPDX-License-Identifier: MIT */
/* What a merged capture keeps, once it is written and read again. */
#include "report_captures.h"

#include "tools/report/model/assemble.h"
#include "tools/report/model/merge.h"

/* Takes both. */
static struct capture *merged(GByteArray *first, GByteArray *second)
{
    g_autoptr(Capture) sum = file_read(first);
    g_autoptr(Capture) next = file_read(second);
    assert_true(capture_merge(sum, next, NULL));
    capture_finish(sum);
    return written_and_read(sum);
}

static void figures_add_up_and_the_worst_stays(void **state)
{
    (void)state;
    GByteArray *second = run_new(true, 2, 30, 900);
    file_add(second, peak_new(99, 900));
    g_autoptr(Capture) sum = merged(run_new(true, 1, 10, 500), second);
    const struct summary *summary = &step_of(sum)->summary;
    assert_int_equal(summary->metrics[0].figures.sum, 99 * 40 + 1400);
    assert_true(bucket_of(summary, 10) == 99 && bucket_of(summary, 30) == 99);
    assert_int_equal(worst_of(sum)->origin.process_id, 2);
    assert_int_equal(sum->abilities, PP_DETERMINISTIC | PP_EXACT_TREES);
}

static void every_process_is_listed_once(void **state)
{
    (void)state;
    g_autoptr(Capture) sum = merged(run_new(true, 2, 10, 10), run_new(true, 1, 10, 10));
    g_autoptr(Capture) again = file_read(run_new(true, 2, 10, 10));
    assert_true(capture_merge(sum, again, NULL));
    capture_finish(sum);
    assert_int_equal(sum->origin.run_id, 7);
    assert_int_equal(sum->origins->len, 2);
    FOR_EACH (const struct origin, origin, sum->origins)
        assert_true(origin->run_id == 7 && origin->process_id == origin_index + 1);
}

static GByteArray *run_with_losses(uint32_t code, uint64_t cut_tags)
{
    GByteArray *file = run_new(true, 1, 10, 10);
    struct pp_warning_record *warning = record_new(PP_SECTION_WARNING);
    warning->code = code;
    file_add(file, ADD_TEXT(warning, text, "the same words"));
    uint64_t incidents[INCIDENT_SLOTS + 5] = {[PP_TAG_CUT] = cut_tags, [INCIDENT_SLOTS + 4] = 1};
    struct pp_region_record *region = record_new(PP_SECTION_REGION);
    region->section.id = 9;
    ADD_TEXT(region, name, "lossy");
    file_add(file, ADD_ITEMS(region, incidents, incidents, PP_COUNT(incidents)));
    return file;
}

static void warnings_keep_codes_and_regions_their_losses(void **state)
{
    (void)state;
    g_autoptr(Capture) sum =
        merged(run_with_losses(PP_WARNING_OTHER, 2), run_with_losses(PP_WARNING_BUDGET, 3));
    assert_int_equal(sum->stored_warnings->len, 1);
    assert_int_equal(((struct warning *)sum->stored_warnings->pdata[0])->code, PP_WARNING_BUDGET);
    assert_int_equal(capture_region(sum, "lossy")->incidents[PP_TAG_CUT], 5);
    assert_int_equal(capture_region(sum, "lossy")->incidents[INCIDENT_SLOTS - 1], 2);
    assert_int_equal(step_of(sum)->incidents[PP_TAG_CUT], 0);
}

/* In each of 100 iterations, one function is called from 0x100 and from `site`. */
static GByteArray *run_with_sites(uint32_t module, uint64_t site)
{
    GByteArray *file = run_new(true, module, 10, 10);
    struct pp_module_record *record = record_new(PP_SECTION_MODULE);
    record->index = module;
    ADD_TEXT(record, build_id, "\x01\xfe");
    file_add(file, ADD_TEXT(record, path, "/gone/app"));
    struct pp_tree_node nodes[] = {
        {.iterations = 100},
        {PP_CODE(module, OUTER), PP_CODE(module, 0x100), .iterations = 100},
        {PP_CODE(module, OUTER), PP_CODE(module, site), .iterations = 100}};
    for (size_t i = 0; i < 100 * PP_COUNT(nodes); i++)
        pp_figures_add(&nodes[i % 3].per_call, i % 3 ? 4 : 10);
    struct pp_tree_record *page = record_new(PP_SECTION_TREE);
    page->region = REGION_ID;
    file_add(file, ADD_ITEMS(page, nodes, nodes, PP_COUNT(nodes)));
    return file;
}

static void trees_keep_their_sites_and_show_one_node_a_name(void **state)
{
    (void)state;
    g_autoptr(Capture) sum = merged(run_with_sites(1, 0x300), run_with_sites(2, 0x200));
    const struct region *step = step_of(sum);
    assert_int_equal(region_tree(step)->children->len, 1);
    const struct node *named = node_find(region_tree(step), intern("app+0x10"));
    assert_true(named->calls == 400 && named->total == 1600 && named->iterations == 200);
    assert_int_equal(step->sites->children->len, 3);
    FOR_EACH (const struct node, node, step->sites->children) {
        assert_int_equal(node->site->function->address, OUTER);
        assert_int_equal(node->site->call->address, 0x100 * (node_index + 1));
        assert_string_equal(node->site->call->module->path, "/gone/app");
        assert_string_equal(node->site->call->module->build_id, "01fe");
        assert_int_equal(node->calls, node_index ? 100 : 200);
    }
    assert_int_equal(sum->modules->len, 0);
}

static void a_path_counts_each_iteration_once(void **state)
{
    (void)state;
    GByteArray *plain = run_new(true, 2, 10, 10);
    struct pp_tree_node root = {
        .iterations = 100, .per_call = {.count = 100, .inverted_min = ~(uint64_t)10, .max = 10}};
    struct pp_tree_record *page = record_new(PP_SECTION_TREE);
    page->region = REGION_ID;
    file_add(plain, ADD_ITEMS(page, nodes, &root, 1));
    g_autoptr(Capture) sum = merged(run_with_sites(1, 0x200), plain);
    assert_int_equal(node_find(region_tree(step_of(sum)), intern("app+0x10"))->iterations, 100);
}

static void the_order_of_inputs_changes_no_byte(void **state)
{
    (void)state;
    g_autoptr(Capture) one = merged(run_with_sites(1, 0x300), run_with_sites(2, 0x200));
    g_autoptr(Capture) other = merged(run_with_sites(2, 0x200), run_with_sites(1, 0x300));
    g_autoptr(GBytes) first = capture_pack(one);
    g_autoptr(GBytes) second = capture_pack(other);
    assert_true(g_bytes_equal(first, second));
}

static void unlike_metrics_are_refused(void **state)
{
    (void)state;
    g_autoptr(Capture) exact = file_read(run_new(true, 1, 10, 10));
    g_autoptr(Capture) timed = file_read(run_new(false, 2, 10, 10));
    g_autoptr(GError) error = NULL;
    assert_false(capture_merge(exact, timed, &error));
    assert_non_null(strstr(error->message, "the metrics differ"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(figures_add_up_and_the_worst_stays),
        cmocka_unit_test(every_process_is_listed_once),
        cmocka_unit_test(warnings_keep_codes_and_regions_their_losses),
        cmocka_unit_test(trees_keep_their_sites_and_show_one_node_a_name),
        cmocka_unit_test(a_path_counts_each_iteration_once),
        cmocka_unit_test(the_order_of_inputs_changes_no_byte),
        cmocka_unit_test(unlike_metrics_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
