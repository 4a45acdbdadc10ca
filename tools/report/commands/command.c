/* SPDX-License-Identifier: MIT */
#include "command.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output.h"
#include "storage/owner.h"
#include "tools/report/file/capture_file.h"
#include "tools/report/model/cases.h"
#include "tools/report/symbols/sources.h"
#include "tools/report/util/intern.h"
#include "tools/report/util/progress.h"
#include "tools/report/view/wording.h"

enum { LISTED_NAMES = 12, NAME_COLUMNS = 60 };

char *command_sysroot;
static char **source_folders;
static char *only_case;

int command_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    progress_erase();
    fprintf(stderr, "peakprof-report: %s\n", fmt_text(text));
    return EXIT_BAD_INPUT;
}

int command_finish(int status)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        return command_fail("cannot write the report: %s", g_strerror(errno));
    return status;
}

bool command_parse(int *argc, char ***argv, const char *operands, const char *summary,
                   const GOptionEntry *entries)
{
    static const GOptionEntry shared[] = {
        {"sysroot", 0, 0, G_OPTION_ARG_FILENAME, &command_sysroot,
         "Look for the capture's binaries under this folder", "DIR"},
        {"source-dir", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &source_folders,
         "Look for source files in this folder first", "DIR"},
        {"case", 0, 0, G_OPTION_ARG_FILENAME, &only_case, "Only this test of a suite", "NAME"},
        G_OPTION_ENTRY_NULL};
    g_set_prgname(fmt("peakprof-report %s", (*argv)[0]));
    g_autoptr(GOptionContext) context = g_option_context_new(operands);
    g_autoptr(GError) error = NULL;
    g_option_context_set_summary(context, summary);
    if (entries)
        g_option_context_add_main_entries(context, entries, NULL);
    g_option_context_add_main_entries(context, shared, NULL);
    if (!g_option_context_parse(context, argc, argv, &error))
        return !command_fail("%s; see `%s --help`", error->message, g_get_prgname());
    /* GLib leaves the "--" in when an operand starts with a dash. */
    for (int i = 1; i < *argc; i++) {
        if (strcmp((*argv)[i], "--") == 0) {
            memmove(*argv + i, *argv + i + 1, (size_t)(*argc - i - 1) * sizeof(**argv));
            (*argv)[--*argc] = NULL;
            break;
        }
    }
    if (command_sysroot && !g_file_test(command_sysroot, G_FILE_TEST_IS_DIR))
        return !command_fail("--sysroot: %s is not a folder", command_sysroot);
    for (char **folder = source_folders; folder && *folder; folder++)
        if (!g_file_test(*folder, G_FILE_TEST_IS_DIR))
            return !command_fail("--source-dir: %s is not a folder", *folder);
    sources_configure(command_sysroot, source_folders);
    return true;
}

int command_choose(const char *option, const char *value, const char *const *choices)
{
    if (!value)
        return 0;
    g_autofree char *word = g_strstrip(g_strdup(value));
    for (int i = 0; choices[i]; i++)
        if (g_ascii_strcasecmp(word, choices[i]) == 0)
            return i;
    g_autofree char *valid = g_strjoinv(", ", (char **)choices);
    command_fail("%s cannot be \"%s\"; it is one of %s", option, value, valid);
    return -1;
}

/* A dangling link to a live file counts, so that an older run is not shown in its place. */
static bool capture_time(const char *name, double *time)
{
    struct stat status;
    if (stat(name, &status) == 0) {
        if (!is_capture_file(name))
            return false;
    } else {
        g_autofree char *target = g_file_read_link(name, NULL);
        if (!target || !strstr(target, PP_LIVE_PREFIX) || lstat(name, &status) != 0)
            return false;
    }
    *time = (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec / 1e9;
    return true;
}

static char *newest_capture(void)
{
    g_autoptr(GDir) folder = g_dir_open(".", 0, NULL);
    char *newest = NULL;
    double newest_time = 0;
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        double time;
        if (g_str_has_suffix(name, ".prev") || g_str_has_suffix(name, ".tmp") ||
            !capture_time(name, &time))
            continue;
        if (!newest || time > newest_time || (time == newest_time && strcmp(name, newest) > 0)) {
            g_free(newest);
            newest = g_strdup(name);
            newest_time = time;
        }
    }
    return newest;
}

struct capture *command_choose_case(struct capture *capture)
{
    if (!capture || !only_case)
        return capture;
    g_autoptr(GPtrArray) cases = capture_cases(capture);
    if (g_ptr_array_find(cases, intern(only_case), NULL)) {
        capture_keep_case(capture, intern(only_case));
        return capture;
    }
    g_ptr_array_remove(cases, (void *)intern(""));
    command_fail("%s has no case \"%s\"; it has %s", capture->path, only_case,
                 fmt_names(cases, LISTED_NAMES, NAME_COLUMNS));
    capture_free(capture);
    return NULL;
}

struct capture *command_read_by_case(const char *path)
{
    g_autofree char *newest = path ? NULL : newest_capture();
    if (!path && !newest) {
        command_fail("no capture in this folder; name one, or make one with `peakprof-run -- "
                     "PROGRAM`");
        return NULL;
    }
    g_autoptr(GError) error = NULL;
    progress_begin("peakprof: reading the capture", 1);
    struct capture *capture = capture_read(path ? path : newest, command_sysroot, &error);
    progress_end();
    if (!capture)
        command_fail("%s", error->message);
    return command_choose_case(capture);
}

struct capture *command_read(const char *path)
{
    struct capture *capture = command_read_by_case(path);
    if (capture)
        capture_fold_cases(capture);
    return capture;
}

struct capture *command_keep(struct capture *capture)
{
    static GSList *kept;
    kept = g_slist_prepend(kept, capture);
    return capture;
}

const struct region *command_region(const struct capture *capture, const char *name)
{
    const struct region *found = capture_region(capture, name);
    if (found)
        return found;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FOR_EACH (const struct region, region, capture->regions)
        if (!names->len || names->pdata[names->len - 1] != region->name)
            g_ptr_array_add(names, (void *)region->name);
    command_fail("%s has no region \"%s\"; it has %s", capture->path, name,
                 fmt_names(names, LISTED_NAMES, NAME_COLUMNS));
    return NULL;
}

bool command_check_ranks(int peak, int miss)
{
    if (peak != NO_RANK && miss != NO_RANK)
        return !command_fail("give --peak or --miss, not both");
    if (peak != NO_RANK && peak < 1)
        return !command_fail("--peak counts from 1, the costliest");
    return miss == NO_RANK || miss >= 1 ||
           !command_fail("--miss counts from 1, the furthest over its budget");
}
