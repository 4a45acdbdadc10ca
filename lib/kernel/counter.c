/* SPDX-License-Identifier: MIT */
#include "counter.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/files.h"
#include "base/host.h"

bool pp_descriptors_are_plenty(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
           limit.rlim_cur >= (rlim_t)4 * PP_DESCRIPTOR_FLOOR;
}

static uint64_t id_of(int fd)
{
    uint64_t id = 0;
    return pp_host_syscall(SYS_ioctl, fd, (long)PERF_EVENT_IOC_ID, (long)&id, 0, 0) == 0 ? id : 0;
}

int pp_counter_open(struct pp_counter *counter, struct perf_event_attr *event,
                    const struct pp_counter *leader)
{
    *counter = (struct pp_counter){0};
    int fd = pp_perf_open_in_group(event, leader ? leader->fd : -1);
    if (fd < 0)
        return fd;
    int high = pp_descriptors_are_plenty() ? fcntl(fd, F_DUPFD_CLOEXEC, PP_DESCRIPTOR_FLOOR) : -1;
    if (high >= 0)
        pp_file_close(fd);
    counter->fd = high >= 0 ? high : fd;
    counter->id = id_of(counter->fd);
    if (!counter->id)
        pp_file_close(counter->fd);
    return counter->id ? 0 : -EINVAL;
}

void pp_counter_map(struct pp_counter *counter)
{
    const struct perf_event_mmap_page *page =
        mmap(NULL, (size_t)getpagesize(), PROT_READ, MAP_SHARED, counter->fd, 0);
    if (page == MAP_FAILED)
        return;
    if (page->cap_user_rdpmc)
        counter->page = page;
    else
        pp_perf_unmap(page, 0);
}

void pp_counter_close(struct pp_counter *counter)
{
    if (counter->page)
        pp_perf_unmap((const struct perf_event_mmap_page *)(uintptr_t)counter->page, 0);
    if (counter->id && id_of(counter->fd) == counter->id)
        pp_file_close(counter->fd);
    *counter = (struct pp_counter){0};
}

bool pp_counter_read(const struct pp_counter *counter, uint64_t *words, size_t count)
{
    long size = (long)(count * sizeof(*words));
    return counter->id && pp_host_syscall(SYS_read, counter->fd, (long)words, size, 0, 0) == size;
}
