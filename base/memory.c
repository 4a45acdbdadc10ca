/* SPDX-License-Identifier: MIT */
#include "memory.h"

#include <asm/unistd.h>

#include "host.h"

enum { ARENA_SIZE = 256 * 1024 };

void *pp_allocate(size_t size)
{
    static char *arena;
    static size_t left;
    size = PP_ROUND_UP(size, PP_CACHE_LINE);
    if (size > ARENA_SIZE / 4)
        return pp_host_map(-1, 0, size);
    if (size > left) {
        char *fresh = pp_host_map(-1, 0, ARENA_SIZE);
        if (!fresh)
            return NULL;
        arena = fresh;
        __atomic_signal_fence(__ATOMIC_SEQ_CST); /* another thread may fork here */
        left = ARENA_SIZE;
    }
    left -= size;
    return arena + left;
}

void pp_touch_fresh(void *memory, size_t size)
{
    /* Since Linux 5.14, one call does the work of many faults. */
    enum { MANY_PAGES = 8, POPULATE_WRITE = 23 };
    size_t into_page = (uintptr_t)memory % PP_SMALLEST_PAGE;
    if (size / PP_SMALLEST_PAGE >= MANY_PAGES)
        pp_host_syscall(__NR_madvise, (long)((uintptr_t)memory - into_page),
                        (long)(into_page + size), POPULATE_WRITE, 0, 0);
    for (size_t at = 0; at < size; at += PP_SMALLEST_PAGE)
        ((volatile char *)memory)[at] = 0;
    ((volatile char *)memory)[size - 1] = 0;
}
