/* SPDX-License-Identifier: MIT */
#include "fork_mark.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/host.h"

void *pp_allocate_with_fork_mark(size_t size)
{
    size_t page = (size_t)getpagesize();
    char *memory = pp_host_map(-1, 0, page + size);
    if (!memory)
        return NULL;
    madvise(memory, page, MADV_WIPEONFORK);
    return memory + page - sizeof(uint64_t);
}
