/* SPDX-License-Identifier: MIT */
/* Any bytes are either refused with a message, or a capture that can be shown and merged. */
#include <json.h>
#include <string.h>

#include "assemble.h"
#include "intern.h"
#include "libfuzzer.h"
#include "page.h"
#include "show.h"
#include "tree.h"

/* Nothing lies below this, so no input makes the reader open a file. */
static const char no_binaries[] = "/dev/null";

typedef void view(FILE *out, const struct capture *capture, const struct show_options *options);

static char *render(view *show, const struct capture *capture, const struct show_options *options)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    show(out, capture, options);
    fclose(out);
    g_assert_true(g_utf8_validate_len(text, size, NULL));
    return text;
}

static void check_text(const struct capture *capture, const struct show_options *options)
{
    g_autofree char *text = render(show_text, capture, options);
    char *rest = text;
    for (const char *line; (line = strsep(&rest, "\n"));) {
        g_assert_cmpuint(text_columns(line), <=, PAGE_COLUMNS);
        for (; *line; line = g_utf8_next_char(line))
            g_assert_false(g_unichar_iscntrl(g_utf8_get_char(line)));
    }
}

static void check_json(const struct capture *capture)
{
    g_autofree char *text = render(show_json, capture, &(struct show_options){0});
    json_tokener *tokener = json_tokener_new_ex(2 * MAX_TREE_DEPTH + JSON_TOKENER_DEFAULT_DEPTH);
    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
    json_object *parsed = json_tokener_parse_ex(tokener, text, -1);
    g_assert_nonnull(parsed);
    json_object_put(parsed);
    json_tokener_free(tokener);
}

static bool is_about_half(const char *function, const void *unused)
{
    (void)unused;
    return g_str_hash(function) & 1;
}

static void check_focused(struct capture *capture, struct region *region)
{
    if (region->tree)
        tree_focus(region->tree, is_about_half, NULL);
    FOR_EACH (struct peak, peak, region->peaks)
        if (peak->tree)
            tree_focus(peak->tree, is_about_half, NULL);
    check_text(capture, &(struct show_options){.region = region, .focus = "some", .peak = 2});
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
            &capture_region(merged, region->name)->summary.metrics[0].figures;
        g_assert_cmpuint(twice->count, ==, 2 * once->count);
        g_assert_cmpuint(twice->max, ==, once->max);
    }
    check_text(merged, &(struct show_options){.peak = 1});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    GError *error = NULL;
    struct capture *capture = capture_parse(data, size, no_binaries, &error);
    g_assert_true(!capture != !error);
    if (capture) {
        check_text(capture, &(struct show_options){.peak = 1});
        check_json(capture);
        check_merged(capture, data, size);
        if (capture->regions->len)
            check_focused(capture, capture->regions->pdata[0]);
    }
    g_clear_error(&error);
    capture_free(capture);
    wording_release();
    intern_forget();
    return 0;
}
