/* SPDX-License-Identifier: MIT */
#include "memory.h"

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
