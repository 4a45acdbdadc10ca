/* SPDX-License-Identifier: MIT */
#include "watch_source.h"

#include <string.h>

#include "command.h"
#include "tools/report/file/capture_file.h"

#define PARTS ".parts-"

static struct capture *running_part_in(const char *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        /* Only a live capture is a link. */
        g_autoptr(Capture) part = g_file_test(path, G_FILE_TEST_IS_SYMLINK)
                                      ? capture_read(path, command_sysroot, NULL)
                                      : NULL;
        if (part && part->state == RUN_RUNNING)
            return g_steal_pointer(&part);
    }
    return NULL;
}

struct capture *watch_read_first(const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path ? path : ".");
    g_autofree char *base = path ? g_path_get_basename(path) : NULL;
    g_autofree char *prefix = path ? g_strconcat(base, PARTS, NULL) : NULL;
    g_autoptr(GDir) entries = g_dir_open(parent, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        if (path ? !g_str_has_prefix(name, prefix) : !strstr(name, PARTS))
            continue;
        g_autofree char *folder = g_build_filename(parent, name, NULL);
        struct capture *part = running_part_in(folder);
        if (part)
            return part;
    }
    return command_read(path);
}

struct capture *watch_read_again(const struct capture *previous)
{
    struct capture *capture = capture_read(previous->path, command_sysroot, NULL);
    if (capture)
        return capture;
    g_autofree char *folder = g_path_get_dirname(previous->path);
    char *suffix = g_strrstr(folder, PARTS);
    if (suffix && !strchr(suffix, '/') && !g_file_test(previous->path, G_FILE_TEST_EXISTS)) {
        *suffix = '\0';
        return command_read(folder);
    }
    /* A process that ends replaces its link, and the first attempt can fall in between. */
    return command_read(previous->path);
}
