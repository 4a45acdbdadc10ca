/* SPDX-License-Identifier: MIT */
/* From a path to a capture's bytes, which may be those of a process that still runs. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture_file.h"
#include "reading.h"
#include "storage/owner.h"
#include "tools/report/util/intern.h"

static enum run_state state_of_unowned(const struct pp_file_header *file, size_t size)
{
    return size >= sizeof(*file) && file->packed ? RUN_UNFINISHED : RUN_DIED;
}

struct capture *capture_parse(const void *bytes, size_t size, const char *sysroot, GError **error)
{
    return read_capture(
        (struct input){bytes, size, .unless_complete = state_of_unowned(bytes, size)}, sysroot,
        error);
}

struct mapping {
    void *bytes;
    size_t size;
};

static void unmap(void *data)
{
    struct mapping *mapping = data;
    munmap(mapping->bytes, mapping->size);
    g_free(mapping);
}

/* A live file may end in a long hole. */
static GBytes *map_used_part(int fd, GError **error)
{
    struct pp_owner_record owner;
    struct pp_file_header header = {0};
    struct pp_file_info file;
    pp_owner_read(fd, &owner);
    pp_file_inspect(fd, NULL, &file);
    if (owner.live_size && pread(fd, &header, sizeof(header), 0) > 0 && !header.packed)
        file.size = MIN(file.size, owner.live_size);
    if (file.size == 0)
        return g_bytes_new(NULL, 0);
    struct mapping mapping = {mmap(NULL, file.size, PROT_READ, MAP_PRIVATE, fd, 0), file.size};
    if (mapping.bytes == MAP_FAILED) {
        g_set_error(error, REPORT_ERROR, 0, "cannot map the file: %s", g_strerror(errno));
        return NULL;
    }
    return g_bytes_new_with_free_func(mapping.bytes, mapping.size, unmap,
                                      g_memdup2(&mapping, sizeof(mapping)));
}

/* A running owner writes a peak after its stack, so with the peaks copied first, none refers to a
 * section that appeared too late for us. */
static GPtrArray *copy_peaks(int fd)
{
    g_autoptr(GBytes) file = map_used_part(fd, NULL);
    struct sections sections = {0};
    if (!file ||
        !sections_find(&sections, g_bytes_get_data(file, NULL), g_bytes_get_size(file), NULL))
        return NULL;
    sections.is_mapped_file = true;
    GPtrArray *peaks = sections.packed ? NULL : g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; peaks && i < sections.by_type[PP_SECTION_PEAK]->len; i++) {
        void *peak = sections_copy(&sections, PP_SECTION_PEAK, i);
        if (peak)
            g_ptr_array_add(peaks, peak);
    }
    sections_clear(&sections);
    return peaks;
}

static struct capture *read_open_file(int fd, const char *folder, enum capture_depth depth,
                                      const char *sysroot, GError **error)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) {
        g_set_error(error, REPORT_ERROR, 0, "not a regular file, so not a peakprof capture");
        return NULL;
    }
    struct pp_file_header header = {0};
    struct pp_owner_record owner;
    bool is_live = pread(fd, &header, sizeof(header), 0) == sizeof(header) && !header.packed;
    bool running = is_live && pp_file_is_locked(fd);
    pp_owner_read(fd, &owner);
    enum run_state state = running                          ? RUN_RUNNING
                           : owner.state == PP_OWNER_EXITED ? RUN_UNFINISHED
                           : owner.state == PP_OWNER_DIED
                               ? RUN_DIED
                               : state_of_unowned(&header, sizeof(header));
    g_autoptr(GPtrArray) peaks = running && depth == WHOLE_CAPTURE ? copy_peaks(fd) : NULL;
    g_autoptr(GBytes) file = map_used_part(fd, error);
    if (!file)
        return NULL;
    struct input input = {
        g_bytes_get_data(file, NULL), g_bytes_get_size(file), folder, peaks, state, depth};
    return read_capture(input, sysroot, error);
}

/* The live file that the copy at `path` leads to, or else that copy. */
static int open_newest(const char *path)
{
    struct pp_owner_record owner;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0 || pp_owner_read(fd, &owner) != PP_CONTENT_OWNED || !owner.live_file[0])
        return fd;
    int live = pp_owner_follow(fd, &owner);
    close(fd);
    /* A live file goes only after the last copy has come, which may be just now. */
    return live >= 0 ? live : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static void explain_failure_to_open(const char *path, int number, GError **error)
{
    g_autofree char *target = number == ENOENT ? g_file_read_link(path, NULL) : NULL;
    if (target && strstr(target, PP_LIVE_PREFIX))
        g_set_error(error, REPORT_ERROR, 0,
                    "a link to the live capture %s, which is gone: its process never finished, and "
                    "that folder was emptied since (a reboot) or belongs to another machine or "
                    "container. PEAKPROF_LIVE_DIR names a folder that lasts.",
                    target);
    else
        g_set_error(error, REPORT_ERROR, 0, "%s", g_strerror(number));
}

static struct capture *read_path(const char *path, enum capture_depth depth, const char *sysroot,
                                 GError **error)
{
    struct capture *capture = NULL;
    int fd = open_newest(path);
    if (fd < 0) {
        explain_failure_to_open(path, errno, error);
    } else {
        g_autofree char *folder = g_path_get_dirname(path);
        capture = read_open_file(fd, folder, depth, sysroot, error);
        close(fd);
    }
    if (capture)
        capture->path = intern(path);
    else
        g_prefix_error(error, "%s: ", path);
    return capture;
}

struct capture *capture_read(const char *path, const char *sysroot, GError **error)
{
    return read_path(path, WHOLE_CAPTURE, sysroot, error);
}

struct capture *capture_read_without_code(const char *path, GError **error)
{
    return read_path(path, WITHOUT_CODE, NULL, error);
}
