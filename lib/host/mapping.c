/* SPDX-License-Identifier: MIT */
/* Memory from the kernel, which does not count against the program's limit on locked memory. */
#include <errno.h>
#include <linux/capability.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/host.h"
#include "base/process.h"

static void *map(int fd, uint64_t offset, size_t size)
{
    return mmap(NULL, size, PROT_READ | PROT_WRITE,
                fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd, (off_t)offset);
}

/* After mlockall(), each new page uses up some of `ulimit -l`, which the program needs itself. */
static bool new_pages_are_rationed(void)
{
    struct rlimit limit;
    size_t size = (size_t)getpagesize();
    if (getrlimit(RLIMIT_MEMLOCK, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return false;
    void *page = map(-1, 0, size);
    if (page == MAP_FAILED)
        return errno == EAGAIN;
    bool is_locked = madvise(page, size, MADV_DONTNEED) != 0;
    munmap(page, size);
    uint64_t powers = 0;
    return is_locked && !(pp_thread_status("CapEff:", 16, &powers) && powers >> CAP_IPC_LOCK & 1);
}

/* A mapping that grows stays as unlocked as its first page. */
static void *map_unlocked(int fd, uint64_t offset, size_t size)
{
    size_t first = PP_MIN(size, (size_t)getpagesize());
    void *page = map(fd, offset, first);
    if (page == MAP_FAILED)
        return page;
    munlock(page, first);
    void *memory = mremap(page, first, size, MREMAP_MAYMOVE);
    if (memory == MAP_FAILED)
        munmap(page, first);
    return memory;
}

void *pp_host_map(int fd, uint64_t offset, size_t size)
{
    int saved = errno;
    void *memory =
        new_pages_are_rationed() ? map_unlocked(fd, offset, size) : map(fd, offset, size);
    errno = saved;
    return memory == MAP_FAILED ? NULL : memory;
}

void pp_host_unmap(void *memory, size_t size)
{
    munmap(memory, size);
}
