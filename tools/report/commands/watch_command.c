/* SPDX-License-Identifier: MIT */
/* Follows a running process by reading its live capture, which it never writes to. */
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "command.h"
#include "tools/report/analysis/ranking.h"
#include "tools/report/export/labels.h"
#include "tools/report/view/terminal.h"
#include "watch_source.h"

#define CURSOR_HOME "\033[H"
#define ERASE_TO_LINE_END "\033[K"
#define ERASE_BELOW "\033[J"

enum { LONGEST_INTERVAL_S = 3600, FIXED_LINES = 8, MOST_PEAKS = 5 };

struct refresh {
    const struct capture *capture;
    const struct capture *previous; /* or NULL */
    double seconds_since;
    const GPtrArray *regions;
};

static const char *fmt_rate(const struct refresh *refresh, const struct region *region)
{
    if (!refresh->previous || refresh->capture->state != RUN_RUNNING)
        return "";
    uint64_t before = iterations_of(capture_region(refresh->previous, region->name));
    /* peakprof_reset() starts the count again. */
    uint64_t added = iterations_of(region) - (before <= iterations_of(region) ? before : 0);
    return fmt_number((double)added / refresh->seconds_since);
}

static void print_figures(FILE *out, const struct refresh *refresh)
{
    const char *metric = refresh->capture->metrics[0];
    struct table *table = table_new("Lrrrrrr");
    table_row(table, "region", "iterations", "per second", "median", "p99", "worst", "of budget");
    FOR_EACH (const struct region, region, refresh->regions) {
        const struct summary *summary = &region->summary;
        double share = tightest_budget_share(region);
        bool ran = iterations_of(region);
        table_row(table, fmt_text(region->name), fmt_count(iterations_of(region)),
                  fmt_rate(refresh, region),
                  ran ? fmt_value(summary_percentile(summary, 500), metric) : "-",
                  ran ? fmt_value(summary_percentile(summary, 990), metric) : "-",
                  ran ? fmt_value(summary->metrics[0].figures.max, metric) : "-",
                  share < 0 ? "" : fmt("%.0f%%", 100 * share));
    }
    table_print(table, out, 0);
}

/* Each line comes from one record, which the reader copies whole or not at all. */
static void print_peaks(FILE *out, const struct refresh *refresh, guint for_each_region)
{
    struct table *table = table_new("LrrLlT");
    table_row(table, "peak of", "cost", "iteration", "thread", "cause", "tags");
    FOR_EACH (const struct region, region, refresh->regions) {
        for (guint i = 0; i < MIN(region->peaks->len, for_each_region); i++) {
            const struct peak *peak = region->peaks->pdata[i];
            table_row(table, fmt_text(region->name),
                      fmt_value(peak->values[0], refresh->capture->metrics[0]),
                      fmt("%" G_GUINT64_FORMAT, peak->iteration), fmt_peak_thread_label(peak),
                      cause_name(peak->cause), fmt_tags(peak->tags));
        }
    }
    table_print(table, out, 0);
}

static const char *fmt_state(const struct capture *capture)
{
    static const char *const states[] = {[RUN_COMPLETE] = "ended",
                                         [RUN_RUNNING] = "running",
                                         [RUN_DIED] = "died",
                                         [RUN_DAMAGED] = "damaged capture",
                                         [RUN_UNFINISHED] = "a copy made while it ran"};
    return states[capture->state];
}

static void print_lasting_warnings(FILE *out, const struct capture *capture)
{
    g_autoptr(GPtrArray) warnings = g_ptr_array_new();
    g_ptr_array_extend(warnings, capture->warnings, NULL, NULL);
    /* The title says that already. */
    FOR_EACH (const struct warning, warning, capture->stored_warnings)
        if (capture->state == RUN_RUNNING && warning->code == PP_WARNING_INCOMPLETE)
            g_ptr_array_remove(warnings, (void *)warning->text);
    print_warnings(out, warnings);
}

static void print_refresh(FILE *out, struct refresh refresh, const char *region, guint rows)
{
    const struct capture *capture = refresh.capture;
    g_autoptr(GPtrArray) regions = ranked_regions(capture);
    for (guint i = regions->len; region && i--;)
        if (strcmp(((const struct region *)regions->pdata[i])->name, region) != 0)
            g_ptr_array_remove_index(regions, i);
    /* Each region takes a line in either table; peaks fill what is left. */
    guint room = MAX(rows - MIN(rows, FIXED_LINES + capture->warnings->len), 2);
    guint hidden = regions->len - MIN(regions->len, room / 2);
    g_ptr_array_set_size(regions, (int)(regions->len - hidden));
    refresh.regions = regions;

    fprintf(out, "%s   %s%s   %s\n\n", fmt_within(capture->program, 40), fmt_state(capture),
            capture->state == RUN_RUNNING ? fmt(" as pid %" G_GUINT64_FORMAT, capture->origin.pid)
                                          : "",
            fmt_metric(capture));
    if (regions->len) {
        print_figures(out, &refresh);
        if (hidden)
            fprintf(out, "and %s; --region NAME shows one\n", fmt_plural(hidden, "more region"));
        fputc('\n', out);
        print_peaks(out, &refresh, MIN(room / regions->len - 1, MOST_PEAKS));
    } else {
        fputs(region ? fmt("no region \"%s\" so far\n", fmt_text(region)) : "no region so far\n",
              out);
    }
    print_lasting_warnings(out, capture);
}

/* Overwrites the screen in place, which does not flicker, and never lets it wrap or scroll. */
static void paint(const struct refresh *refresh, const char *region, struct winsize screen)
{
    g_autofree char *text = NULL;
    size_t size;
    FILE *memory = open_memstream(&text, &size);
    if (!memory)
        g_error("no memory for the screen's text");
    print_refresh(memory, *refresh, region, screen.ws_row);
    fclose(memory);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
    fputs(CURSOR_HOME, stdout);
    for (guint i = 0; lines[i] && i + 1 < screen.ws_row; i++) {
        const char *end = text_skip_columns(lines[i], screen.ws_col - 1U);
        printf("%.*s" ERASE_TO_LINE_END "\n", (int)(end - lines[i]), lines[i]);
    }
    fputs(ERASE_BELOW, stdout);
}

static bool show(const struct refresh *refresh, const char *region)
{
    struct winsize screen;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &screen) == 0 && screen.ws_row && screen.ws_col &&
        g_strcmp0(getenv("TERM"), "dumb") != 0) {
        paint(refresh, region, screen);
    } else {
        print_refresh(stdout, *refresh, region, G_MAXUINT);
        putchar('\n');
    }
    fmt_release();
    return fflush(stdout) == 0;
}

static int watch(const char *path, const char *region, double interval, int count)
{
    g_autoptr(Capture) capture = watch_read_first(path);
    if (!capture)
        return EXIT_BAD_INPUT;
    if (region && capture->state != RUN_RUNNING && !command_region(capture, region))
        return EXIT_BAD_INPUT;
    g_autoptr(GTimer) timer = g_timer_new();
    bool written = show(&(struct refresh){.capture = capture}, region);
    for (int shown = 1; written && capture->state == RUN_RUNNING && shown != count; shown++) {
        g_usleep((gulong)(interval * G_USEC_PER_SEC));
        g_autoptr(Capture) previous = capture;
        capture = watch_read_again(previous);
        if (!capture)
            return EXIT_BAD_INPUT;
        struct refresh refresh = {capture, previous, g_timer_elapsed(timer, NULL), NULL};
        g_timer_start(timer);
        written = show(&refresh, region);
    }
    return 0;
}

int watch_command(int argc, char **argv)
{
    g_autofree char *region = NULL;
    double interval = 1;
    int count = 0;
    const GOptionEntry entries[] = {
        {"region", 0, 0, G_OPTION_ARG_FILENAME, &region, "Only this region", "NAME"},
        {"interval", 0, 0, G_OPTION_ARG_DOUBLE, &interval, "Between refreshes (default 1)",
         "SECONDS"},
        {"count", 0, 0, G_OPTION_ARG_INT, &count, "Stop after this many refreshes", "N"},
        G_OPTION_ENTRY_NULL};
    if (!command_parse(&argc, &argv, "[FILE]",
                       "Shows a running program's regions and peaks, until it ends.", entries))
        return EXIT_BAD_INPUT;
    if (argc > 2)
        return command_fail("watch takes one capture");
    if (!(interval >= 0 && interval <= LONGEST_INTERVAL_S))
        return command_fail("--interval is in seconds, from 0 to %d", LONGEST_INTERVAL_S);
    if (count < 0)
        return command_fail("--count cannot be negative");
    return watch(argc > 1 ? argv[1] : NULL, region, interval, count);
}
