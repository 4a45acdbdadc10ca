/* SPDX-License-Identifier: MIT */
/* Any bytes are either a text baseline that a capture can be checked against, or refused. */
#include "tools/report/gate/baseline.h"

#include "libfuzzer.h"
#include "tools/report/check/check_views.h"
#include "tools/report/file/capture_file.h"
#include "tools/report/model/cases.h"
#include "tools/report/util/fmt.h"
#include "tools/report/util/intern.h"

static void check_against(struct capture *baseline)
{
    g_autoptr(Capture) capture = capture_read("tests/golden/v2-merged.capture", NULL, NULL);
    g_assert_nonnull(capture);
    captures_pair_cases(capture, baseline);
    g_autoptr(GArray) budgets = g_array_new(false, false, sizeof(struct budget));
    g_autoptr(GPtrArray) regions = g_ptr_array_new();
    struct rules rules = {.baseline = baseline,
                          .on = {true, true, true},
                          .budgets = budgets,
                          .regions = regions,
                          .forbids_new = true};
    struct check *check = check_new(capture, &rules);
    FOR_EACH (const struct finding, finding, check->findings)
        g_assert_true(g_utf8_validate(fmt_failure_lines(check, finding), -1, NULL));
    check_free(check);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    GError *error = NULL;
    struct capture *baseline = size ? baseline_from_text((const char *)data, size, &error) : NULL;
    g_assert_true(!size || !baseline != !error);
    if (baseline && baseline->case_count == 1)
        check_against(baseline);
    g_clear_error(&error);
    capture_free(baseline);
    fmt_release();
    intern_forget();
    return 0;
}
