/* SPDX-License-Identifier: MIT */
/* JUnit's XML, which CI servers list as tests. Safe text holds nothing that XML forbids. */

#include "check_views.h"
#include "tools/report/view/wording.h"

static void print_xml(FILE *out, const char *format, ...) G_GNUC_PRINTF(2, 3);
static void print_xml(FILE *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    fputs(text, out);
}

/* Servers follow a test from run to run by its name, so that holds no figure. */
static const char *fmt_name(const struct finding *finding)
{
    const char *name = fmt_test(finding);
    if (finding->metric)
        name = fmt("%s (%s)", name, fmt_text(finding->metric));
    return finding->region ? fmt("%s: %s", fmt_text(finding->region), name) : name;
}

static void print_case(FILE *out, const struct check *check, const struct finding *finding)
{
    const char *test_case = fmt_case(check, finding);
    const char *message = fmt_finding(check, finding);
    print_xml(out, "    <testcase classname=\"peakprof%s%s\" name=\"%s\">\n", *test_case ? "." : "",
              test_case, fmt_name(finding));
    if (finding->outcome == OUTCOME_FAILED) {
        print_xml(out, "      <failure message=\"%s\">%s</failure>\n", message,
                  fmt_failure_lines(check, finding));
    } else if (finding->outcome == OUTCOME_SKIPPED) {
        print_xml(out, "      <skipped message=\"%s\"/>\n", message);
    } else {
        print_xml(out, "      <system-out>%s</system-out>\n", message);
    }
    fputs("    </testcase>\n", out);
}

void check_junit(FILE *out, const struct check *check)
{
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
            "  <testsuite name=\"peakprof\" tests=\"%u\" failures=\"%u\" errors=\"0\" "
            "skipped=\"%u\">\n",
            check->findings->len, check->outcomes[OUTCOME_FAILED],
            check->outcomes[OUTCOME_SKIPPED]);
    FOR_EACH (const struct finding, finding, check->findings)
        print_case(out, check, finding);
    print_xml(out, "    <system-out>%s</system-out>\n", fmt_footer_lines(check));
    fputs("  </testsuite>\n</testsuites>\n", out);
}
