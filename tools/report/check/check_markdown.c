/* SPDX-License-Identifier: MIT */
/* For a job's summary or a comment on a pull request. Users' text goes only where a forge makes
 * no links or mentions of it: in code. */
#include <string.h>

#include "check_views.h"
#include "tools/report/view/wording.h"

/* Backticks cannot carry these through a table's cell in every dialect. */
static const char *fmt_code(const char *safe)
{
    if (safe[0] && safe[0] != ' ' && !strpbrk(safe, "`|\\"))
        return fmt("`%s`", safe);
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *c = safe; *c; c++) {
        if (g_ascii_ispunct(*c))
            g_string_append_printf(text, "&#%d;", *c);
        else
            g_string_append_c(text, *c);
    }
    return fmt("<code>%s</code>", text->str);
}

static void print_block(FILE *out, const char *lines)
{
    size_t longest = 2;
    for (const char *c = lines; (c = strchr(c, '`')); c += strspn(c, "`"))
        longest = MAX(longest, strspn(c, "`"));
    g_autofree char *fence = g_strnfill(longest + 1, '`');
    fprintf(out, "\n%stext\n%s%s\n", fence, lines, fence);
}

void check_markdown(FILE *out, const struct check *check)
{
    bool has_cases = has_several_cases(check);
    fprintf(out,
            "### peakprof %s\n\n"
            "| result | %sregion | check | measured | against | unit | change |\n"
            "| --- | %s--- | --- | ---: | ---: | --- | ---: |\n",
            fmt_result(check), has_cases ? "case | " : "", has_cases ? "--- | " : "");
    FOR_EACH (const struct finding, finding, check->findings) {
        struct finding_cells cells = fmt_cells(finding);
        const char *test_case = fmt_case(check, finding);
        if (!has_row(check, finding))
            continue;
        fprintf(out, "| %s | %s%s | %s | %s | %s | %s | %s |\n",
                finding->outcome == OUTCOME_FAILED ? fmt("**%s**", cells.outcome) : cells.outcome,
                has_cases ? fmt("%s | ", *test_case ? fmt_code(test_case) : "") : "",
                finding->region ? fmt_code(fmt_text(finding->region)) : "", cells.test, cells.value,
                cells.reference, cells.metric[0] ? fmt_code(cells.metric) : "", cells.change);
    }
    if (*fmt_rowless(check))
        fprintf(out, "\n%s\n", fmt_rowless(check));
    FOR_EACH (const struct finding, finding, check->findings)
        if (finding->outcome == OUTCOME_FAILED)
            print_block(out, fmt_failure_lines(check, finding));
    print_block(out, fmt_footer_lines(check));
}
