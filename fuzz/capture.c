/* SPDX-License-Identifier: MIT */
/* Any bytes are either refused with a message, or a capture that every command can take. */
#include <json.h>
#include <string.h>

#include "libfuzzer.h"
#include "tools/report/check/check_views.h"
#include "tools/report/compare/compare_views.h"
#include "tools/report/export/export.h"
#include "tools/report/file/capture_file.h"
#include "tools/report/html/html.h"
#include "tools/report/model/assemble.h"
#include "tools/report/model/merge.h"
#include "tools/report/model/tree.h"
#include "tools/report/show/show.h"
#include "tools/report/util/intern.h"
#include "tools/report/view/terminal.h"

/* Nothing lies below this, so no input makes the reader open a file. */
static const char no_binaries[] = "/dev/null";

/* Runs a statement that writes to `out`, and judges what it wrote. */
#define WRITES(judge_text, statement)                                                              \
    do {                                                                                           \
        char *written;                                                                             \
        size_t length;                                                                             \
        FILE *out = open_memstream(&written, &length);                                             \
        statement;                                                                                 \
        fclose(out);                                                                               \
        judge_text(written, length);                                                               \
        free(written);                                                                             \
    } while (0)

static void some_bytes(const char *bytes, size_t size)
{
    (void)bytes;
    g_assert_cmpuint(size, >, 0);
}

static void safe_text(const char *text, size_t size)
{
    g_assert_true(g_utf8_validate_len(text, size, NULL));
    for (; *text; text = g_utf8_next_char(text))
        g_assert_true(*text == '\n' || !g_unichar_iscntrl(g_utf8_get_char(text)));
}

static void fits_terminal(const char *text, size_t size)
{
    safe_text(text, size);
    g_autofree char *copy = g_strdup(text);
    char *rest = copy;
    for (const char *line; (line = strsep(&rest, "\n"));)
        g_assert_cmpuint(text_columns(line), <=, TERMINAL_COLUMNS);
}

static void valid_json(const char *text, size_t size)
{
    g_assert_true(g_utf8_validate_len(text, size, NULL));
    json_tokener *tokener = json_tokener_new_ex(2 * MAX_TREE_DEPTH + JSON_TOKENER_DEFAULT_DEPTH);
    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
    json_object *parsed = json_tokener_parse_ex(tokener, text, -1);
    g_assert_nonnull(parsed);
    json_object_put(parsed);
    json_tokener_free(tokener);
}

static void valid_xml(const char *text, size_t size)
{
    safe_text(text, size);
    g_autoptr(GMarkupParseContext) parser =
        g_markup_parse_context_new(&(GMarkupParser){0}, 0, NULL, NULL);
    g_assert_true(g_markup_parse_context_parse(parser, text, (gssize)size, NULL) &&
                  g_markup_parse_context_end_parse(parser, NULL));
}

static void check_shown(const struct capture *capture, const struct show_options *options)
{
    WRITES(fits_terminal, show_text(out, capture, options));
}

static void check_gate(const struct capture *capture, const struct capture *baseline)
{
    g_autoptr(GArray) budgets = g_array_new(false, false, sizeof(struct budget));
    g_autoptr(GPtrArray) regions = g_ptr_array_new();
    FOR_EACH (const struct region, region, capture->regions)
        g_array_append_vals(budgets, &(struct budget){region->name, 0, 100}, 1);
    struct rules rules = {.baseline = baseline,
                          .on = {true, true, true},
                          .budgets = budgets,
                          .regions = regions,
                          .forbids = {true, true}};
    struct check *check = check_new(capture, &rules);
    WRITES(fits_terminal, check_text(out, check));
    WRITES(valid_json, check_json(out, check));
    WRITES(safe_text, check_markdown(out, check));
    WRITES(valid_xml, check_junit(out, check));
    check_free(check);
}

static void check_exports(const struct capture *capture, const struct comparison *comparison,
                          bool of_peaks)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const struct region, region, capture->regions) {
        struct part part = {.region = region,
                            .peak =
                                of_peaks && region->peaks->len ? region->peaks->pdata[0] : NULL};
        if (part.peak || !of_peaks)
            g_ptr_array_add(parts, g_memdup2(&part, sizeof(part)));
    }
    struct selection selection = {capture, parts, comparison, true};
    WRITES(some_bytes, export_html(out, &selection));
    WRITES(some_bytes, export_pprof(out, &selection));
    WRITES(safe_text, export_callgrind(out, &selection));
    WRITES(safe_text, export_folded(out, &selection));
    WRITES(valid_json, export_trace(out, &selection));
    WRITES(safe_text, export_csv(out, &selection));
}

/* So that each meets other figures and trees under its name. */
static void trade_contents(struct region *a, struct region *b)
{
    struct region first = *a;
    *a = *b;
    *b = first;
    b->name = a->name;
    b->test_case = a->test_case;
    a->name = first.name;
    a->test_case = first.test_case;
}

/* The other run is the input again under the other kind of backend, so that their regions pair. */
static void check_two_runs(const struct capture *capture, const uint8_t *data, size_t size)
{
    g_autoptr(Capture) other = capture_parse(data, size, no_binaries, NULL);
    if (size / 8 % 2 && other->regions->len > 1)
        trade_contents(other->regions->pdata[0], other->regions->pdata[1]);
    check_gate(capture, other);
    other->abilities ^= PP_DETERMINISTIC;
    struct comparison *comparison = comparison_new(capture, other, NULL);
    WRITES(fits_terminal, compare_text(out, comparison, NULL));
    WRITES(valid_json, compare_json(out, comparison, NULL));
    check_exports(capture, comparison, size / 16 % 2);
    comparison_free(comparison);
}

static bool is_about_half(const char *function, const void *unused)
{
    (void)unused;
    return g_str_hash(function) & 1;
}

static void check_focused(struct capture *capture, struct region *region)
{
    if (region_tree(region))
        tree_focus(region_tree(region), is_about_half, NULL);
    FOR_EACH (struct peak, peak, region->peaks)
        if (peak_tree(peak))
            tree_focus(peak_tree(peak), is_about_half, NULL);
    check_shown(capture, &(struct show_options){.region = region, .focus = "some", .peak = 2});
}

/* What merge writes must read back whole, with the iterations of both. */
static void check_merged(const struct capture *capture, const uint8_t *data, size_t size)
{
    g_autoptr(Capture) sum = capture_parse(data, size, no_binaries, NULL);
    g_autoptr(Capture) twin = capture_parse(data, size, no_binaries, NULL);
    g_assert_true(capture_merge(sum, twin, NULL));
    capture_finish(sum);
    g_autoptr(GBytes) bytes = capture_pack(sum);
    g_autoptr(Capture) merged =
        capture_parse(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), no_binaries, NULL);
    g_assert_nonnull(merged);
    g_assert_cmpint(merged->state, !=, RUN_DAMAGED);
    FOR_EACH (const struct region, region, capture->regions) {
        const struct pp_figures *once = &region->summary.metrics[0].figures;
        const struct pp_figures *twice =
            &capture_region_in(merged, region->name, region->test_case)->summary.metrics[0].figures;
        g_assert_cmpuint(twice->count, ==, 2 * once->count);
        g_assert_cmpuint(twice->max, ==, once->max);
    }
    check_shown(merged, &(struct show_options){.peak = 1});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    GError *error = NULL;
    struct capture *capture = capture_parse(data, size, no_binaries, &error);
    g_assert_true(!capture != !error);
    if (capture) {
        check_shown(capture, &(struct show_options){.peak = 1});
        WRITES(valid_json, show_json(out, capture, &(struct show_options){0}));
        check_two_runs(capture, data, size);
        check_merged(capture, data, size);
        if (capture->regions->len)
            check_focused(capture, capture->regions->pdata[0]);
    }
    g_clear_error(&error);
    capture_free(capture);
    fmt_release();
    intern_forget();
    return 0;
}
