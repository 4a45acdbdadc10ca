/* SPDX-License-Identifier: MIT */
#include "generated_code.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

enum { MAX_MAP_BYTES = 1 << 30 };

/* The C library writes out a program's buffers after the capture is finished. */
static const uint64_t flush_ns = 2000000000;

static const char not_its_own[] = "is not the one that this process wrote";

static const char *judge_file(const struct pp_process_record *process, bool running,
                              const struct stat *status)
{
    const struct pp_perf_map_note *note = &process->perf_map;
    uint64_t modified = time_of_change(status);
    if (strncmp(process->host, g_get_host_name(), sizeof(process->host) - 1) != 0)
        return "is of this machine, and the capture of another";
    if (note->state == PP_PERF_MAP_FOREIGN || !S_ISREG(status->st_mode) ||
        status->st_uid != note->user || status->st_uid != geteuid())
        return "is another user's, or no plain file";
    if (status->st_size > MAX_MAP_BYTES)
        return "is larger than 1 GiB";
    if (running)
        return NULL;
    if (!process->complete && note->size == note->start)
        return "may be a later process's, as this one did not finish";
    return note->state != PP_PERF_MAP_OWN || (process->complete && modified > note->time + flush_ns)
               ? not_its_own
               : NULL;
}

static bool starts_as_noted(const struct pp_perf_map_note *note, const char *text, size_t size)
{
    size_t digested = (size_t)MIN(note->size, PP_PERF_MAP_DIGESTED);
    return note->start <= note->size && note->size <= size &&
           (!digested ||
            pp_hash_text((struct pp_span){text + note->size - digested, digested}) == note->digest);
}

static struct name_list *read_names(int fd, size_t size, const struct pp_perf_map_note *note,
                                    bool may_be_cut, const char **problem)
{
    g_autofree char *text = g_malloc(size + 1);
    if (read(fd, text, size) != (ssize_t)size || !starts_as_noted(note, text, size) ||
        (note->start && note->start == size)) {
        *problem = not_its_own;
        return NULL;
    }
    while (may_be_cut && size > note->start && text[size - 1] != '\n')
        size--;
    return name_list_parse(text + note->start, size - (size_t)note->start);
}

struct name_list *generated_names(const struct pp_process_record *process, bool running,
                                  const char **problem)
{
    const struct pp_perf_map_note *note = &process->perf_map;
    g_autofree char *path = g_strdup_printf(PP_PERF_MAP_PATH, (unsigned long long)process->pid);
    int fd = note->time ? open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK) : -1;
    if (fd < 0) {
        *problem = note->state == PP_PERF_MAP_ABSENT ? NULL : "is gone or cannot be read";
        return NULL;
    }
    struct stat status = {0};
    fstat(fd, &status);
    *problem = judge_file(process, running, &status);
    struct name_list *names =
        *problem ? NULL : read_names(fd, (size_t)status.st_size, note, !process->complete, problem);
    close(fd);
    return names;
}
