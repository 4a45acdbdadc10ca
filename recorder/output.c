/* SPDX-License-Identifier: MIT */
#include "output.h"

#include <linux/errno.h>

#include "base/host.h"
#include "base/process.h"
#include "format/pack.h"
#include "format/warning.h"
#include "settings/path_pattern.h"
#include "settings/settings.h"
#include "store.h"

enum { MAX_CANDIDATES = 1000 };

/* Paths are static because the first region may begin on a small stack. */
static struct {
    char base[PP_PATH_SIZE];
    char path[PP_PATH_SIZE];
    char previous[PP_PATH_SIZE + 8];
    char scratch[PP_PATH_SIZE];
    enum { NOWHERE, CLAIMED, CLAIM_AT_EXIT } state;
    bool forked;
    bool remove_previous;
} output;

static bool is_discard(const char *path)
{
    return pp_equals(pp_span_of(path), "/dev/null");
}

/* Renaming over a device, or over a link such as /dev/stdout, would damage the system. */
static bool is_special(const char *path, const struct pp_file_info *info)
{
    struct pp_span name = pp_span_of(path);
    return info->kind == PP_FILE_OTHER ||
           (info->kind == PP_FILE_LINK && pp_has_prefix(name, "/dev/") &&
            !pp_has_prefix(name, "/dev/shm/"));
}

static int write_whole(const char *path, int (*write)(int fd))
{
    struct pp_file_info info;
    if (pp_file_inspect(-1, path, &info) == 0 && is_special(path, &info))
        return is_discard(path) ? 0 : -EISDIR;
    char temporary[PP_PATH_SIZE + 32];
    pp_format(temporary, sizeof(temporary), "%s.%llx.tmp", path,
              (unsigned long long)(uint32_t)pp_unique_id());
    int fd = pp_file_open(temporary, PP_OPEN_NEW);
    if (fd < 0)
        return fd;
    int error = write(fd);
    pp_file_close(fd);
    if (!error)
        error = pp_file_rename(temporary, path);
    if (error)
        pp_file_remove(temporary);
    return error;
}

int pp_output_write(const char *path)
{
    return write_whole(path, pp_store_write);
}

/* Our own, after an exec or when a plug-in that holds the library is loaded a second time; or
 * another rank's, which may have finished before this one started. */
static bool is_of_this_run(int fd)
{
    enum { LARGEST = 8192 };
    static uint64_t head[(sizeof(struct pp_file_header) + PP_PACKED_BOUND(LARGEST)) / 8];
    static union {
        struct pp_process_record record;
        char padded[LARGEST];
    } unpacked;
    long size = pp_file_read(fd, head, sizeof(head)) - (long)sizeof(struct pp_file_header);
    const struct pp_process_record *process = (void *)(head + sizeof(struct pp_file_header) / 8);
    const struct pp_section *section = &process->section;
    if (size < (long)sizeof(*section) || section->type != PP_SECTION_PROCESS ||
        section->fixed_size < sizeof(*process))
        return false;
    if (section->packed_size) {
        __builtin_memset(&unpacked, 0, sizeof(unpacked));
        if (PP_MIN(section->size, section->packed_size) < sizeof(*section) ||
            section->packed_size > (uint64_t)size || section->size > sizeof(unpacked) ||
            !pp_section_unpack(&unpacked.record.section, section))
            return false;
        process = &unpacked.record;
    }
    if (process->rank >= 0 && pp_settings.rank >= 0 && process->rank != pp_settings.rank)
        return true;
    return process->pid == pp_pid() && process->started == pp_process_started();
}

static int earlier_fd;

static int copy_earlier(int fd)
{
    static char block[16384];
    for (uint64_t done = 0;;) {
        long size = pp_file_read(earlier_fd, block, sizeof(block));
        int error = size <= 0 ? (int)size : pp_file_append(fd, done, block, (size_t)size);
        if (size == 0 || error)
            return error;
        done += (uint64_t)size;
    }
}

static bool links_to_live_file(const char *path)
{
    struct pp_span folder;
    struct pp_span name;
    return pp_file_read_link(path, output.scratch) == 0 &&
           pp_split_last(pp_span_of(output.scratch), '/', &folder, &name) &&
           pp_has_prefix(name, PP_LIVE_PREFIX);
}

/* A dead process's capture may hold the very peak that killed it: it stays as FILE.prev, and
 * leaves the live folder. */
static int rescue_dead_capture(void)
{
    earlier_fd = pp_file_open(output.scratch, PP_OPEN_READ);
    int error = earlier_fd < 0 ? earlier_fd : write_whole(output.previous, copy_earlier);
    if (earlier_fd >= 0)
        pp_file_close(earlier_fd);
    if (error)
        return pp_file_rename(output.path, output.previous);
    pp_file_remove(output.scratch);
    return pp_file_remove(output.path);
}

/* Once a live file is gone, anybody may put a link or a file of theirs under its name. */
static int open_live_file(void)
{
    struct pp_file_info target;
    return pp_file_inspect(-1, output.scratch, &target) == 0 && target.kind == PP_FILE_REGULAR &&
                   target.owned
               ? pp_file_open(output.scratch, PP_OPEN_READ)
               : -ENOENT;
}

static int move_to_previous(bool live, bool readable)
{
    pp_format(output.previous, sizeof(output.previous), "%s.prev", output.path);
    if (live)
        return readable ? rescue_dead_capture() : pp_file_remove(output.path);
    int error = pp_file_rename(output.path, output.previous);
    output.remove_previous = !error;
    return error;
}

/* Moves an earlier run's file out of the way. -EEXIST: it belongs to a process of this run. */
static int set_aside(const struct pp_file_info *found)
{
    bool live = found->kind == PP_FILE_LINK && links_to_live_file(output.path);
    int fd = live                             ? open_live_file()
             : found->kind == PP_FILE_REGULAR ? pp_file_open(output.path, PP_OPEN_READ)
                                              : -1;
    struct pp_file_info now;
    /* The lock both detects a running owner and keeps two newcomers from racing. */
    bool taken = (fd >= 0 && (pp_file_lock(fd) == -EAGAIN || is_of_this_run(fd))) ||
                 (live && !found->owned) ||
                 (found->size && found->modified > pp_settings.started_ns &&
                  found->modified < pp_wall_clock_ns()) ||
                 pp_file_inspect(-1, output.path, &now) != 0 || now.identity != found->identity;
    int error = taken ? -EEXIST : move_to_previous(live, fd >= 0);
    if (fd >= 0)
        pp_file_close(fd);
    return error;
}

static int claim_candidate(const char *live_file)
{
    struct pp_file_info found;
    output.remove_previous = false;
    int error = pp_file_inspect(-1, output.path, &found);
    if (error == 0)
        error = is_special(output.path, &found) ? -EISDIR : set_aside(&found);
    if (error && error != -ENOENT)
        return error;
    if (live_file)
        return pp_file_link(live_file, output.path);
    int fd = pp_file_open(output.path, PP_OPEN_NEW);
    if (fd >= 0)
        pp_file_close(fd);
    return PP_MIN(fd, 0);
}

static bool names_process(const char *pattern)
{
    for (const char *c = pattern; *c; c++)
        if (*c == '%' && (!*++c || *c == 'p'))
            return *c == 'p';
    return false;
}

static int claim(const char *live_file)
{
    unsigned long long pid = pp_pid();
    unsigned first = output.forked && !names_process(pp_settings.output);
    int error = -EEXIST;
    for (unsigned i = first; i < MAX_CANDIDATES && error == -EEXIST; i++) {
        if (i == 0)
            PP_COPY(output.path, output.base);
        else if (i == 1)
            pp_format(output.path, sizeof(output.path), "%s.%llu", output.base, pid);
        else
            pp_format(output.path, sizeof(output.path), "%s.%llu.%u", output.base, pid, i);
        error = claim_candidate(live_file);
    }
    return error;
}

static void restore_previous(void)
{
    if (output.remove_previous)
        pp_file_rename(output.previous, output.path);
}

static void warn_of_path(int error)
{
    pp_warn(PP_WARNING_OUTPUT,
            "cannot write the capture %s (%s); the program runs on. PEAKPROF_OUTPUT names another "
            "path.",
            output.path, pp_host_error_text(error));
}

void pp_output_begin(bool forked)
{
    output.state = NOWHERE;
    output.forked = forked;
    pp_expand_path(pp_settings.output, output.scratch, sizeof(output.scratch));
    pp_anchor_path(output.base, output.scratch);
    if (is_discard(output.base))
        return;
    pp_anchor_path(output.scratch, pp_settings.live_folder);
    const char *live_file = pp_store_create_live_file(output.scratch);
    output.state = CLAIM_AT_EXIT;
    if (!live_file)
        return;
    int error = claim(live_file);
    if (!error) {
        output.state = CLAIMED;
        return;
    }
    pp_store_remove_live_file();
    restore_previous();
    if (error == -EPERM) {
        pp_warn(PP_WARNING_OUTPUT,
                "cannot link %s to the live capture (no symbolic links there?); it will be written "
                "at exit, so a crash would lose it.",
                output.path);
    } else {
        output.state = NOWHERE;
        warn_of_path(error);
    }
}

const char *pp_output_finish(void)
{
    if (output.state == NOWHERE)
        return NULL;
    bool linked = output.state == CLAIMED;
    output.state = NOWHERE;
    int error = linked ? 0 : claim(NULL);
    if (!error) {
        error = pp_output_write(output.path);
        if (error && !linked)
            pp_file_remove(output.path);
    }
    if (error && linked) {
        pp_print("cannot write the capture %s (%s); it stays a link to the live file, which "
                 "`peakprof-report merge -o` can save.",
                 output.path, pp_host_error_text(error));
    } else if (error) {
        restore_previous();
        warn_of_path(error);
    }
    if (error)
        return NULL;
    pp_store_remove_live_file();
    if (output.remove_previous)
        pp_file_remove(output.previous);
    size_t anchored = pp_settings.output[0] == '/' ? 0 : pp_span_of(pp_settings.folder).length + 1;
    return output.path +
           (pp_has_prefix(pp_span_of(output.path), pp_settings.folder) ? anchored : 0);
}
