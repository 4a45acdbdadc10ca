/* SPDX-License-Identifier: MIT */
#include "system_call.h"

#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/syscall.h>

enum subject { NO_FILE, DESCRIPTOR, CHANNEL, FIRST_PATH, SECOND_PATH, POLLED };

struct known_call {
    long number;
    const char *name;
};

static const struct known_call calls[] = {
#include "syscall_names.h"
};

static const char *const subjects[] = {
    [DESCRIPTOR] = " read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 "
                   "fsync fdatasync syncfs sync_file_range fallocate ftruncate getdents64 fstat ",
    [CHANNEL] = " flock fcntl fcntl64 ioctl accept accept4 connect recv recvfrom recvmsg recvmmsg "
                "send sendto sendmsg sendmmsg mq_timedreceive mq_timedsend ",
    [FIRST_PATH] = " open creat stat lstat access unlink rename truncate mkdir rmdir ",
    [SECOND_PATH] =
        " openat openat2 newfstatat statx faccessat unlinkat renameat renameat2 mkdirat ",
    [POLLED] = " poll ppoll ",
};

struct kind_of_call {
    const char *name;
    enum subject subject;
};

static struct kind_of_call kind_of(long number)
{
    static struct kind_of_call kinds[1024];
    if (number < 0 || number >= (long)G_N_ELEMENTS(kinds))
        return (struct kind_of_call){number < 0 ? NULL : "unknown", NO_FILE};
    struct kind_of_call *kind = &kinds[number];
    if (kind->name)
        return *kind;
    kind->name = "unknown";
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
        if (calls[i].number == number)
            kind->name = calls[i].name;
    g_autofree char *word = g_strconcat(" ", kind->name, " ", NULL);
    for (enum subject each = DESCRIPTOR; each <= POLLED; each++)
        if (strstr(subjects[each], word))
            kind->subject = each;
    return *kind;
}

const char *system_call_name(const struct system_call *call)
{
    return kind_of(call->number).name;
}

bool system_call_may_sleep_again(const struct system_call *call)
{
    return kind_of(call->number).subject == DESCRIPTOR;
}

static char *file_of_descriptor(const struct code_map *map, pid_t tid, int fd)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/task/%d/fd/%d", (int)map->pid, (int)tid, fd);
    return g_file_read_link(link, NULL);
}

static char *path_at(const struct code_map *map, uint64_t address)
{
    char path[PATH_MAX];
    size_t size = code_map_read(map, address, path, sizeof(path));
    return memchr(path, '\0', size) && path[0] ? g_strdup(path) : NULL;
}

char *system_call_file(const struct code_map *map, pid_t tid, const struct system_call *call)
{
    const uint64_t *arguments = call->arguments;
    struct pollfd polled;
    switch (kind_of(call->number).subject) {
    case DESCRIPTOR:
    case CHANNEL:
        return file_of_descriptor(map, tid, (int)arguments[0]);
    case FIRST_PATH:
        return path_at(map, arguments[0]);
    case SECOND_PATH:
        return path_at(map, arguments[1]);
    case POLLED:
        return arguments[1] == 1 &&
                       code_map_read(map, arguments[0], &polled, sizeof(polled)) == sizeof(polled)
                   ? file_of_descriptor(map, tid, polled.fd)
                   : NULL;
    default:
        return NULL;
    }
}
