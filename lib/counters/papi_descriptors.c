/* SPDX-License-Identifier: MIT */
#include "papi_descriptors.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/files.h"
#include "base/message.h"
#include "base/text.h"

#define FOLDER "/proc/thread-self/fd"

/* Negative for any other. Another thread of the program may be opening files meanwhile. */
static int inheritable_counter(const char *name)
{
    static const char *const kinds[] = {"anon_inode:[perf_event]", "/sys/", "/proc/", "/dev/cpu/"};
    int fd = (int)pp_digits_value(pp_span_of(name), 10);
    if (!pp_is_digit(name[0]) || fcntl(fd, F_GETFD) != 0)
        return -1;
    char path[48];
    char target[32] = "";
    pp_format(path, sizeof(path), FOLDER "/%d", fd);
    if (readlink(path, target, sizeof(target) - 1) < 0)
        return -1;
    for (size_t i = 0; i < PP_COUNT(kinds); i++)
        if (pp_has_prefix(pp_span_of(target), kinds[i]))
            return fd;
    return -1;
}

static bool has_bit(const struct pp_host_descriptors *hosts, int fd)
{
    return (size_t)fd / 64 < PP_COUNT(hosts->bits);
}

static bool note(const char *name, void *context)
{
    struct pp_host_descriptors *hosts = context;
    int fd = inheritable_counter(name);
    if (fd >= 0 && has_bit(hosts, fd))
        hosts->bits[fd / 64] |= 1ULL << fd % 64;
    else if (fd >= 0)
        hosts->highest = PP_MAX(hosts->highest, fd);
    return true;
}

static bool mark_if_new(const char *name, void *context)
{
    const struct pp_host_descriptors *hosts = context;
    int fd = inheritable_counter(name);
    if (fd >= 0 &&
        (has_bit(hosts, fd) ? !(hosts->bits[fd / 64] >> fd % 64 & 1) : fd > hosts->highest))
        fcntl(fd, F_SETFD, FD_CLOEXEC);
    return true;
}

void pp_papi_descriptors_before(struct pp_host_descriptors *hosts)
{
    *hosts = (struct pp_host_descriptors){0};
    pp_folder_visit(FOLDER, note, hosts);
}

void pp_papi_descriptors_after(struct pp_host_descriptors *hosts)
{
    pp_folder_visit(FOLDER, mark_if_new, hosts);
}
