/* SPDX-License-Identifier: MIT */
#include "command.h"
#include "tools/report/compare/compare_views.h"
#include "tools/report/model/cases.h"

/* The counted run is the baseline of the real one. */
static bool ran_each_case(const struct comparison *comparison)
{
    g_autoptr(GPtrArray) wanted = capture_cases(comparison->deterministic);
    g_autoptr(GPtrArray) ran = capture_cases(comparison->real);
    bool all = true;
    FOR_EACH (const char, name, wanted)
        if (!g_ptr_array_find(ran, name, NULL))
            all = !command_fail("case \"%s\" of %s did not run in %s", name,
                                comparison->deterministic->path, comparison->real->path);
    return all;
}

int compare_command(int argc, char **argv)
{
    static const char *const formats[] = {"text", "json", NULL};
    g_autofree char *format_name = NULL;
    g_autofree char *name = NULL;
    const GOptionEntry entries[] = {
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format_name, "text (the default) or json", "F"},
        {"region", 0, 0, G_OPTION_ARG_FILENAME, &name, "Only this region, in full", "NAME"},
        G_OPTION_ENTRY_NULL};
    if (!command_parse(&argc, &argv, "DETERMINISTIC REAL",
                       "Sets a capture made under Valgrind beside a native one, and says of each "
                       "real peak\nwhether the code or the machine caused it.",
                       entries))
        return EXIT_BAD_INPUT;
    int format = command_choose("--format", format_name, formats);
    if (format < 0)
        return EXIT_BAD_INPUT;
    if (argc != 3)
        return command_fail("compare takes two captures, one made under Valgrind and one natively; "
                            "`peakprof-run --compare -- PROGRAM` makes both");
    g_autoptr(Capture) first = command_read_by_case(argv[1]);
    g_autoptr(Capture) second = first ? command_read_by_case(argv[2]) : NULL;
    if (!second)
        return EXIT_BAD_INPUT;
    captures_pair_cases(first, second);
    const struct region *only = name ? command_region(first, name) : NULL;
    if (name && !(only && command_region(second, name)))
        return EXIT_BAD_INPUT;
    g_autoptr(GError) error = NULL;
    struct comparison *comparison = comparison_new(first, second, &error);
    if (!comparison)
        return command_fail("%s", error->message);
    int status = 0;
    if (comparison->regions->len)
        (format ? compare_json : compare_text)(stdout, comparison, only ? only->name : NULL);
    else
        status = command_fail("no region ran in both %s and %s", first->path, second->path);
    if (!status && !ran_each_case(comparison))
        status = EXIT_CHECK_FAILED;
    comparison_free(comparison);
    return status;
}
