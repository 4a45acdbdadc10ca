/* SPDX-License-Identifier: MIT */
/* Chooses what to export, and where to. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command.h"
#include "output.h"
#include "tools/report/analysis/ranking.h"
#include "tools/report/export/export.h"
#include "tools/report/html/html.h"
#include "tools/report/model/cases.h"
#include "tools/report/util/intern.h"
#include "tools/report/view/wording.h"

enum format { HTML, PPROF, CALLGRIND, FOLDED, TRACE, CSV, FORMAT_COUNT };
static const char *const format_names[FORMAT_COUNT + 1] = {
    [HTML] = "html",     [PPROF] = "pprof", [CALLGRIND] = "callgrind",
    [FOLDED] = "folded", [TRACE] = "trace", [CSV] = "csv"};
static void (*const writers[FORMAT_COUNT])(FILE *, const struct selection *) = {
    [HTML] = export_html,     [PPROF] = export_pprof, [CALLGRIND] = export_callgrind,
    [FOLDED] = export_folded, [TRACE] = export_trace, [CSV] = export_csv};

struct request {
    enum format format;
    const char *output;
    const char *region;
    int peak;
    int kept;
    int miss;
    bool with_source;
};

/* Among the regions that have an iteration of that rank. */
static bool select_iterations(struct selection *selection, const GPtrArray *regions,
                              const struct request *request)
{
    bool kept = request->kept != NO_RANK;
    bool missed = request->miss != NO_RANK;
    guint rank = (guint)(kept ? request->kept : missed ? request->miss : request->peak);
    guint most = 0;
    FOR_EACH (const struct region, region, regions) {
        const GPtrArray *peaks = kept ? region->kept : missed ? region->misses : region->peaks;
        most = MAX(most, peaks->len);
        if (rank <= peaks->len)
            g_ptr_array_add(
                selection->parts,
                g_memdup2(&(struct part){.region = region, .peak = peaks->pdata[rank - 1]},
                          sizeof(struct part)));
    }
    const char *noun = kept ? "kept iteration" : missed ? "missed budget" : "peak";
    if (rank > most)
        return !command_fail("there is no %s %u, only %s; %s keeps more", noun, rank,
                             fmt_plural(most, noun), kept ? "PEAKPROF_KEEP" : "PEAKPROF_PEAKS");
    if (selection->parts->len < regions->len)
        export_remark(fmt("left out, with no %s %u: %s", noun, rank,
                          fmt_plural(regions->len - selection->parts->len, "region")));
    return true;
}

static bool select_parts(struct selection *selection, const struct request *request)
{
    g_autoptr(GPtrArray) regions =
        request->region ? g_ptr_array_new() : ranked_regions(selection->capture);
    if (request->region) {
        const struct region *region = command_region(selection->capture, request->region);
        if (!region)
            return false;
        g_ptr_array_add(regions, (void *)region);
    }
    if (request->peak != NO_RANK || request->kept != NO_RANK || request->miss != NO_RANK)
        return select_iterations(selection, regions, request);
    FOR_EACH (const struct region, region, regions)
        g_ptr_array_add(selection->parts,
                        g_memdup2(&(struct part){.region = region}, sizeof(struct part)));
    return true;
}

/* Says what the format could have shown and the capture lacks. False if that is everything. */
static bool check_contents(const struct selection *selection, enum format format)
{
    uint64_t iterations = 0;
    uint64_t logged = 0;
    guint treeless = 0;
    FOR_EACH (const struct part, part, selection->parts) {
        const struct region *region = part->region;
        uint64_t count = region->summary.metrics[0].figures.count;
        treeless += part->peak ? !part->peak->recorded : count && !region->sites;
        if (part->peak)
            continue;
        iterations += count;
        FOR_EACH (const struct thread, thread, region->threads)
            logged += thread->log->len;
    }
    if (format == CSV && iterations && !logged)
        return !command_fail("%s has no log of its iterations; run with PEAKPROF_LOG=N to keep the "
                             "last N",
                             selection->capture->path);
    if (format == HTML)
        return true;
    FOR_EACH (const char, warning, selection->capture->warnings)
        export_remark(fmt_text(warning));
    if ((format == CSV || format == TRACE) && logged < iterations)
        export_remark(fmt("the log holds %s of %s; PEAKPROF_LOG=N keeps the last N",
                          fmt_count(logged), fmt_plural(iterations, "iteration")));
    if (format != CSV && format != TRACE && treeless)
        export_remark(fmt("%s with no call tree: %s", fmt_plural(treeless, "region"),
                          fmt_tree_advice(selection->capture)));
    return true;
}

static int write_through(const struct selection *selection, const struct request *request)
{
    FILE *out = fopen(request->output, "ae");
    if (!out)
        return errno;
    writers[request->format](out, selection);
    bool failed = ferror(out);
    return fclose(out) != 0 || failed ? errno : 0;
}

/* `old` is NULL if there is no file yet. */
static int replace(const struct selection *selection, const struct request *request,
                   const struct stat *old)
{
    char target[PATH_MAX];
    if (old && (!realpath(request->output, target) || access(target, W_OK) != 0))
        return errno;
    struct replacement file;
    int error =
        replacement_start(&file, old ? target : request->output, old ? old->st_mode & 0777 : 0666);
    if (error)
        return error;
    writers[request->format](file.stream, selection);
    return replacement_finish(&file);
}

static int save(const struct selection *selection, const struct request *request)
{
    if (strcmp(request->output, "-") == 0) {
        if (request->format == PPROF && isatty(STDOUT_FILENO))
            return command_fail("pprof's format is binary, and not for a terminal; use -o FILE");
        writers[request->format](stdout, selection);
        return 0;
    }
    const char *path = request->output;
    struct stat old;
    bool exists = stat(path, &old) == 0;
    bool is_stream = names_device(path) || (exists && !S_ISREG(old.st_mode));
    if (!is_stream && exists && old.st_size && !is_export_file(path, selection->capture))
        return command_fail("cannot write %s: it exists and is not an earlier export; remove it, "
                            "or choose another name",
                            path);
    int error = is_stream ? write_through(selection, request)
                          : replace(selection, request, exists ? &old : NULL);
    return error ? command_fail("cannot write %s: %s", path, g_strerror(error)) : 0;
}

static bool is_same_file(const char *path, const struct capture *capture)
{
    struct stat a;
    struct stat b;
    return capture && stat(path, &a) == 0 && stat(capture->path, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

/* `other` may be NULL. */
static int export(const struct capture *capture, const struct capture *other,
                  const struct request *request)
{
    if (is_same_file(request->output, capture) || is_same_file(request->output, other))
        return command_fail("-o %s would overwrite the capture itself", request->output);
    g_autoptr(GError) error = NULL;
    struct comparison *comparison = other ? comparison_new(capture, other, &error) : NULL;
    if (error)
        return command_fail("%s", error->message);
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func((GDestroyNotify)part_free);
    struct selection selection = {comparison ? comparison->real : capture, parts, comparison,
                                  request->with_source};
    bool ready = select_parts(&selection, request) && check_contents(&selection, request->format);
    if (ready &&
        (request->format == PPROF || request->format == CALLGRIND || request->format == FOLDED))
        count_nested_once(&selection);
    int status = ready ? save(&selection, request) : EXIT_BAD_INPUT;
    g_clear_pointer(&comparison, comparison_free);
    return status;
}

static bool check_request(const struct request *request, int files)
{
    if ((request->peak != NO_RANK) + (request->kept != NO_RANK) + (request->miss != NO_RANK) > 1)
        return !command_fail("give one of --peak, --miss and --kept, not both");
    if (request->kept != NO_RANK && request->kept < 1)
        return !command_fail("--kept counts from 1, the costliest");
    if (!command_check_ranks(request->peak, request->miss))
        return false;
    if (request->with_source && request->format != HTML)
        return !command_fail("--source is for --format=html; pprof and KCachegrind read the source "
                             "files themselves");
    if (files > (request->format == HTML ? 2 : 1))
        return !command_fail("export takes one capture, or for html a deterministic and a real "
                             "one; `peakprof-report merge` makes one of many");
    return true;
}

int export_command(int argc, char **argv)
{
    g_autofree char *format_name = NULL;
    g_autofree char *output = NULL;
    g_autofree char *region = NULL;
    int peak = NO_RANK;
    int kept = NO_RANK;
    int miss = NO_RANK;
    gboolean with_source = false;
    const GOptionEntry entries[] = {
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format_name,
         "html, pprof, callgrind, folded, trace or csv", "F"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "The file to write; - is stdout", "OUT"},
        {"region", 0, 0, G_OPTION_ARG_FILENAME, &region, "Only this region", "NAME"},
        {"peak", 0, 0, G_OPTION_ARG_INT, &peak, "Only the Nth costliest iteration", "N"},
        {"kept", 0, 0, G_OPTION_ARG_INT, &kept,
         "Only the Nth costliest kept iteration or callgrind dump", "N"},
        {"miss", 0, 0, G_OPTION_ARG_INT, &miss, "Only the Nth furthest over its budget", "N"},
        {"source", 0, 0, G_OPTION_ARG_NONE, &with_source,
         "Put the annotated source of each peak into the page", NULL},
        G_OPTION_ENTRY_NULL};
    if (!command_parse(&argc, &argv, "--format=F -o OUT [FILE [OTHER]]",
                       "Writes a capture as a web page, or for another program. With OTHER, the "
                       "page also sets\nthe deterministic run against the real one.",
                       entries))
        return EXIT_BAD_INPUT;
    if (!format_name || !output)
        return command_fail("usage: peakprof-report export "
                            "--format=html|pprof|callgrind|folded|trace|csv -o OUT [FILE]");
    int format = command_choose("--format", format_name, format_names);
    if (format < 0)
        return EXIT_BAD_INPUT;
    struct request request = {(enum format)format, output, region, peak, kept, miss, with_source};
    if (!check_request(&request, argc - 1))
        return EXIT_BAD_INPUT;
    g_autoptr(Capture) capture = command_read(argc > 1 ? argv[1] : NULL);
    g_autoptr(Capture) other = capture && argc > 2 ? command_read(argv[2]) : NULL;
    if (!capture || (argc > 2 && !other))
        return EXIT_BAD_INPUT;
    hide_places(capture);
    if (other) {
        hide_places(other);
        /* A page has one region of each name. */
        capture_make_one_case(capture, intern(""));
        capture_make_one_case(other, intern(""));
    }
    return export(capture, other, &request);
}
