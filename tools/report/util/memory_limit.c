/* SPDX-License-Identifier: MIT */
#include "memory_limit.h"

#include <sys/resource.h>

#include "fmt.h"

#define MOST_BYTES ((uint64_t)2 << 30)

/* The rest is for the file itself, the allocator and the views. */
enum { SHARE_OF_ULIMIT = 3 };

uint64_t memory_limit(void)
{
    struct rlimit addresses = {RLIM_INFINITY, RLIM_INFINITY};
    struct rlimit data = addresses;
    getrlimit(RLIMIT_AS, &addresses);
    getrlimit(RLIMIT_DATA, &data);
    uint64_t share = MIN(addresses.rlim_cur, data.rlim_cur) / SHARE_OF_ULIMIT;
    return MIN(share, MOST_BYTES);
}

bool refuse_as_too_large(GError **error)
{
    uint64_t bytes = memory_limit();
    return REFUSE(error, "unpacked, the capture is past the limit of %s MiB%s",
                  fmt_count(bytes >> 20), bytes < MOST_BYTES ? " that ulimit leaves for it" : "");
}
