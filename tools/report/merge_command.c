/* SPDX-License-Identifier: MIT */
#include <sys/stat.h>

#include "assemble.h"
#include "command.h"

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
    capture_finish(sum);
    return save(sum, output);
}
