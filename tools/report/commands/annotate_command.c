/* SPDX-License-Identifier: MIT */
#include "tools/report/show/annotate.h"

#include "command.h"
#include "tools/report/analysis/ranking.h"
#include "tools/report/view/terminal.h"

/* The one that `show` begins with. */
static const struct region *first_region(const struct capture *capture)
{
    g_autoptr(GPtrArray) regions = ranked_regions(capture);
    FOR_EACH (const struct region, region, regions)
        if (region->peaks->len)
            return region;
    command_fail("%s has no peak to annotate; `peakprof-report show` says why", capture->path);
    return NULL;
}

int annotate_command(int argc, char **argv)
{
    g_autofree char *name = NULL;
    int rank = NO_RANK;
    int miss = NO_RANK;
    gboolean all = false;
    const GOptionEntry entries[] = {
        {"region", 0, 0, G_OPTION_ARG_FILENAME, &name, "This region, not the most pressing one",
         "NAME"},
        {"peak", 0, 0, G_OPTION_ARG_INT, &rank, "The Nth costliest iteration", "N"},
        {"miss", 0, 0, G_OPTION_ARG_INT, &miss, "The Nth furthest over its budget", "N"},
        {"all", 0, 0, G_OPTION_ARG_NONE, &all, "Every line that ran, in libraries too", NULL},
        G_OPTION_ENTRY_NULL};
    if (!command_parse(&argc, &argv, "[FILE]",
                       "Prints the source, with a peak's and the typical cost beside each line.",
                       entries))
        return EXIT_BAD_INPUT;
    if (argc > 2)
        return command_fail(
            "annotate takes one capture; `peakprof-report merge` makes one of many");
    if (!command_check_ranks(rank, miss))
        return EXIT_BAD_INPUT;
    g_autoptr(Capture) capture = command_read(argc > 1 ? argv[1] : NULL);
    if (!capture)
        return EXIT_BAD_INPUT;
    const struct region *region = name ? command_region(capture, name) : first_region(capture);
    if (!region)
        return EXIT_BAD_INPUT;
    bool of_misses = miss != NO_RANK || (rank == NO_RANK && misses_rank_apart(region));
    const GPtrArray *list = of_misses ? region->misses : region->peaks;
    rank = MAX(MAX(rank, miss), 1);
    if ((guint)rank > list->len)
        return command_fail("there is no %s %d, only %s; PEAKPROF_PEAKS keeps more",
                            of_misses ? "miss" : "peak", rank,
                            of_misses ? fmt_count(list->len) : fmt_plural(list->len, "peak"));
    print_annotated(stdout, capture, region, list->pdata[rank - 1], all);
    if (!name && capture->regions->len > 1)
        printf("--region NAME annotates another of the %s.\n",
               fmt_plural(capture->regions->len, "region"));
    print_warnings(stdout, capture->warnings);
    return 0;
}
