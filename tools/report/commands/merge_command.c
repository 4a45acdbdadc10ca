/* SPDX-License-Identifier: MIT */
#include <stdio.h>
#include <sys/stat.h>

#include "command.h"
#include "tools/report/file/capture_file.h"
#include "tools/report/model/assemble.h"
#include "tools/report/model/merge.h"
#include "tools/report/view/wording.h"

/* By a rename, which replaces a link to a live file and never writes through it. */
static int save(const struct capture *capture, const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return command_fail("cannot write %s: it is not a regular file", path);
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    if (g_str_has_prefix(absolute, "/dev/") && !g_str_has_prefix(absolute, "/dev/shm/"))
        return command_fail("cannot write %s: a capture is a file of its own", path);
    g_autoptr(GBytes) bytes = capture_pack(capture);
    g_autoptr(GError) error = NULL;
    gsize size;
    const char *data = g_bytes_get_data(bytes, &size);
    if (!g_file_set_contents(path, data, (gssize)size, &error))
        return command_fail("cannot write %s: %s", path, error->message);
    return 0;
}

/* Overlapping patterns in a shell do this, and the sum shows no sign of it. */
static void warn_of_repeats(int count, char **paths)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const char *first = NULL;
    unsigned repeats = 0;
    for (int i = 0; i < count; i++) {
        struct stat status;
        if (stat(paths[i], &status) == 0 &&
            !g_hash_table_add(seen, g_strdup_printf("%ju %ju", (uintmax_t)status.st_dev,
                                                    (uintmax_t)status.st_ino)) &&
            !repeats++)
            first = paths[i];
    }
    if (repeats)
        fprintf(stderr, "peakprof-report: warning: %s named again and counted again, first %s\n",
                fmt_plural(repeats, "file"), fmt_text(first));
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
    g_autoptr(Capture) sum = command_read(argv[1]);
    if (!sum)
        return EXIT_BAD_INPUT;
    for (int i = 2; i < argc; i++) {
        g_autoptr(Capture) next = command_read(argv[i]);
        g_autoptr(GError) error = NULL;
        if (!next)
            return EXIT_BAD_INPUT;
        if (!capture_merge(sum, next, &error))
            return command_fail("cannot merge: %s", error->message);
    }
    warn_of_repeats(argc - 1, argv + 1);
    capture_finish(sum);
    return save(sum, output);
}
