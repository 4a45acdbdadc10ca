/* SPDX-License-Identifier: MIT */
#include <malloc.h>
#include <stdio.h>

#include "base/text.h"
#include "command.h"
#include "output.h"
#include "tools/report/file/capture_file.h"
#include "tools/report/model/assemble.h"
#include "tools/report/model/cases.h"
#include "tools/report/model/merge.h"
#include "tools/report/model/overlap.h"
#include "tools/report/model/tree_room.h"
#include "tools/report/util/intern.h"
#include "tools/report/util/memory_limit.h"
#include "tools/report/util/progress.h"
#include "tools/report/view/wording.h"

/* Takes `sum`. */
static GBytes *pack(struct capture *sum, const char *output)
{
    capture_fit_trees(sum);
    capture_finish(sum);
    g_autoptr(GBytes) bytes = capture_pack(sum);
    g_autoptr(GError) error = NULL;
    /* Only a sum that is near the reader's limit may be past it. */
    if (sum->memory > memory_limit() / 2) {
        capture_free(sum);
        sum = capture_parse(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), NULL, &error);
    }
    if (!sum)
        command_fail("%s is not written, as it could not be read: %s; merge fewer captures", output,
                     error->message);
    return command_keep(sum) ? g_steal_pointer(&bytes) : NULL;
}

/* A sum in format 1 does not list its processes, so its bytes stand for them. */
static void give_id_if_none(struct capture *capture)
{
    FOR_EACH (const struct origin, origin, capture->origins)
        if (origin->process_id)
            return;
    g_autoptr(GMappedFile) file = g_mapped_file_new(capture->path, false, NULL);
    if (!file)
        return;
    struct pp_span bytes = {g_mapped_file_get_contents(file), g_mapped_file_get_length(file)};
    struct origin whole = {.process_id = pp_hash_text(bytes) | 1, .host = intern(""), .rank = -1};
    g_ptr_array_add(capture->origins, g_memdup2(&whole, sizeof(whole)));
}

/* Each case has trees of its own, so thousands of large ones may not fit. */
static bool cases_fit(struct capture *sum)
{
    enum { SHARE_OF_THE_ROOM = 2 };
    g_autoptr(GPtrArray) cases = capture_cases(sum);
    if (cases->len < 2 || capture_region_nodes(sum) <= tree_room() / SHARE_OF_THE_ROOM)
        return true;
    capture_finish(sum);
    capture_make_one_case(sum, intern(TOO_MANY_CASES));
    capture_warn(sum, PP_WARNING_UNLIKE_RUNS,
                 intern("there was no room to keep so many cases apart, so they count as one; "
                        "measure a suite in smaller parts, or name cases with PEAKPROF_CASE"));
    return false;
}

/* Once `overlap` finds one, the rest are only listed in it and `*sum` is NULL. It may be NULL. */
static bool add_up(struct capture **sum, char **paths, guint count, Overlap *overlap)
{
    uint64_t new_nodes = 0;
    uint64_t new_region_nodes = 0;
    bool keeps_cases = true;
    for (guint i = 0; i < count; i++) {
        g_autoptr(Capture) next = command_read_by_case(paths[i]);
        g_autoptr(GError) error = NULL;
        if (!next)
            return false;
        give_id_if_none(next);
        new_nodes += capture_peak_nodes(next);
        new_region_nodes += capture_region_nodes(next);
        if (!keeps_cases)
            capture_make_one_case(next, intern(TOO_MANY_CASES));
        if (overlap && overlap_add(overlap, next))
            g_clear_pointer(sum, capture_free);
        else if (!*sum)
            *sum = g_steal_pointer(&next);
        else if (!capture_merge(*sum, next, &error))
            return !command_fail("cannot merge: %s", error->message);
        if (*sum && new_nodes > tree_room()) {
            capture_fit_trees(*sum);
            new_nodes = 0;
        }
        if (*sum && keeps_cases && (new_region_nodes > tree_room() / 8 || i + 1 == count)) {
            keeps_cases = cases_fit(*sum);
            new_region_nodes = 0;
        }
    }
    return true;
}

static bool add_up_visibly(struct capture **sum, char **paths, guint count, Overlap *overlap)
{
    progress_begin("peakprof: merging and naming the code", count);
    bool added = add_up(sum, paths, count, overlap);
    progress_end();
    return added;
}

static bool add_each_process_once(struct capture **sum, char **paths, guint count)
{
    g_autoptr(Overlap) overlap = overlap_new();
    if (!add_up_visibly(sum, paths, count, overlap))
        return false;
    if (*sum)
        return true;
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) chosen = overlap_choose(overlap, &error);
    if (!chosen)
        return !command_fail("cannot merge: %s", error->message);
    if (chosen->len < count)
        fprintf(stderr, "peakprof-report: note: left out %s whose processes the others hold\n",
                fmt_plural(count - chosen->len, "input"));
    return add_up_visibly(sum, (char **)chosen->pdata, chosen->len, NULL);
}

GBytes *command_merge(char **paths, guint count, const char *output)
{
#ifdef M_MMAP_THRESHOLD
    /* Or the C library learns to keep the large buffers in which peaks pass through. */
    mallopt(M_MMAP_THRESHOLD, 2 << 20);
#endif
    g_autoptr(Capture) sum = NULL;
    return add_each_process_once(&sum, paths, count) ? pack(g_steal_pointer(&sum), output) : NULL;
}

/* FILE* also names what a run has moved aside, which is no part of that run. */
static void leave_out_earlier_runs(int *argc, char **argv)
{
    int kept = 1;
    for (int i = 1; i < *argc; i++)
        kept += !g_str_has_suffix(argv[i], ".prev");
    if (kept == 1)
        return;
    kept = 1;
    for (int i = 1; i < *argc; i++) {
        if (g_str_has_suffix(argv[i], ".prev"))
            fprintf(stderr, "peakprof-report: left out %s, which is of an earlier run\n",
                    fmt_text(argv[i]));
        else
            argv[kept++] = argv[i];
    }
    *argc = kept;
}

int merge_command(int argc, char **argv)
{
    g_autofree char *output = NULL;
    const GOptionEntry entries[] = {{"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
                                     "The capture to write; may be an input", "OUT"},
                                    G_OPTION_ENTRY_NULL};
    if (!command_parse(&argc, &argv, "-o OUT FILE...",
                       "Adds captures up into one that carries its own function names.", entries))
        return EXIT_BAD_INPUT;
    if (!output || argc < 2)
        return command_fail("usage: peakprof-report merge -o OUT FILE...");
    leave_out_earlier_runs(&argc, argv);
    const char *obstacle = capture_obstacle(output);
    if (obstacle)
        return command_fail("cannot write %s: %s", output, obstacle);
    g_autoptr(GBytes) bytes = command_merge(argv + 1, (guint)argc - 1, output);
    if (!bytes)
        return EXIT_BAD_INPUT;
    /* The rename replaces a link to a live file, and never writes through it. */
    int error = replace_file(output, 0600, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    return error ? command_fail("cannot write %s: %s", output, g_strerror(error)) : 0;
}
