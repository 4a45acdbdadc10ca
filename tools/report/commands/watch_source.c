/* SPDX-License-Identifier: MIT */
#include "watch_source.h"

#include <string.h>

#include "command.h"
#include "storage/owner.h"
#include "tools/report/file/capture_file.h"
#include "tools/report/model/cases.h"

#define PARTS ".parts-"

enum { LOOK_AGAIN_US = 50000 };

static bool has_ended(const char *part)
{
    struct pp_owner_record owner;
    int fd = pp_file_open(part, PP_OPEN_READ);
    if (fd < 0)
        return true;
    pp_owner_read(fd, &owner);
    pp_file_close(fd);
    return !owner.live_file[0];
}

static struct capture *running_part_in(const char *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autoptr(Capture) part =
            name[0] == '.' || has_ended(path) ? NULL : capture_read(path, command_sysroot, NULL);
        if (part && part->state == RUN_RUNNING)
            return g_steal_pointer(&part);
    }
    return NULL;
}

/* peakprof-run holds a lock on the folder until its result is written. */
static bool is_in_use(const char *folder)
{
    int fd = pp_file_open(folder, PP_OPEN_READ);
    if (fd < 0)
        return false;
    bool locked = pp_file_is_locked(fd);
    pp_file_close(fd);
    return locked;
}

static struct capture *running_part_of(const char *path, bool *awaited)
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
        *awaited |= is_in_use(folder);
    }
    return NULL;
}

struct capture *watch_read_first(const char *path)
{
    for (;; g_usleep(LOOK_AGAIN_US)) {
        bool awaited = false;
        struct capture *part = running_part_of(path, &awaited);
        if (part || !awaited)
            return part ? part : command_read(path);
    }
}

static struct capture *read_if_same_process(const char *path, const struct capture *previous)
{
    g_autoptr(Capture) capture = capture_read(path, command_sysroot, NULL);
    if (capture)
        capture_fold_cases(capture);
    return capture && capture->origin.process_id == previous->origin.process_id
               ? g_steal_pointer(&capture)
               : NULL;
}

struct capture *watch_read_again(const struct capture *previous)
{
    /* A later run moves the capture aside. */
    g_autofree char *aside = g_strconcat(previous->path, ".prev", NULL);
    struct capture *capture = read_if_same_process(previous->path, previous);
    if (capture || (capture = read_if_same_process(aside, previous)))
        return capture;
    g_autofree char *folder = g_path_get_dirname(previous->path);
    char *suffix = g_strrstr(folder, PARTS);
    if (suffix && !strchr(suffix, '/') && !g_file_test(previous->path, G_FILE_TEST_EXISTS)) {
        *suffix = '\0';
        return command_read(folder);
    }
    /* The copier mends a path that was emptied or removed. */
    g_usleep(2 * G_USEC_PER_SEC);
    if (!(capture = read_if_same_process(previous->path, previous)))
        command_fail("%s no longer holds the process that was watched, pid %" G_GUINT64_FORMAT,
                     previous->path, previous->origin.pid);
    return capture;
}
