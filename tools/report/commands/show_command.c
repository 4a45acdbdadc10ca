/* SPDX-License-Identifier: MIT */
#include "tools/report/show/show.h"

#include "command.h"
#include "tools/report/analysis/focus.h"
#include "tools/report/view/hazard_text.h"
#include "tools/report/view/wording.h"

static bool focus(struct capture *capture, const struct show_options *options)
{
    bool any_tree = false;
    bool found = false;
    FOR_EACH (struct region, region, capture->regions) {
        if (options->region && options->region != region)
            continue;
        any_tree |= region->sites != NULL;
        found |= focus_region(region, options->focus);
    }
    if (!found && any_tree)
        command_fail("--focus: no call path passes through \"%s\"", options->focus);
    else if (!found)
        command_fail("--focus needs call trees: %s", fmt_tree_advice(capture));
    return found;
}

int show_command(int argc, char **argv)
{
    static const char *const formats[] = {"text", "json", NULL};
    g_autofree char *format_name = NULL;
    g_autofree char *region = NULL;
    g_autofree char *function = NULL;
    int peak = NO_RANK;
    int miss = NO_RANK;
    gboolean hazards = false;
    const GOptionEntry entries[] = {
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format_name, "text (the default) or json", "F"},
        {"region", 0, 0, G_OPTION_ARG_FILENAME, &region, "Only this region, in full", "NAME"},
        {"focus", 0, 0, G_OPTION_ARG_FILENAME, &function,
         "Only the call paths through this function", "FUNCTION"},
        {"peak", 0, 0, G_OPTION_ARG_INT, &peak, "Explain the Nth costliest iteration", "N"},
        {"miss", 0, 0, G_OPTION_ARG_INT, &miss, "Explain the Nth furthest over its budget", "N"},
        {"hazards", 0, 0, G_OPTION_ARG_NONE, &hazards, "List all hazards, by line", NULL},
        G_OPTION_ENTRY_NULL};
    if (!command_parse(&argc, &argv, "[FILE]",
                       "Shows the worst iterations of a capture; by default, of the newest one in "
                       "this folder.",
                       entries))
        return EXIT_BAD_INPUT;
    int format = command_choose("--format", format_name, formats);
    if (format < 0)
        return EXIT_BAD_INPUT;
    if (argc > 2)
        return command_fail("show takes one capture; `peakprof-report merge` makes one of many");
    if (!command_check_ranks(peak, miss))
        return EXIT_BAD_INPUT;
    struct capture *capture = command_keep(command_read(argc > 1 ? argv[1] : NULL));
    if (!capture)
        return EXIT_BAD_INPUT;
    struct show_options options = {
        .focus = function, .peak = (unsigned)MAX(peak, 0), .miss = (unsigned)MAX(miss, 0)};
    if (region && !(options.region = command_region(capture, region)))
        return EXIT_BAD_INPUT;
    if (function && !focus(capture, &options))
        return EXIT_BAD_INPUT;
    if (hazards && !capture_sees(capture, PP_HAZARD_SYSCALL))
        return command_fail("%s: %s", capture->path, fmt_unseen_hazards(capture, false));
    (format ? show_json : hazards ? show_hazards : show_text)(stdout, capture, &options);
    return 0;
}
