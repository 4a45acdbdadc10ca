/* SPDX-License-Identifier: MIT */
#include "memory_probe.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>

#include "base/host.h"

enum { UNLIKELY_WORD = 0x5ca1ab1e };

/* Every seccomp filter allows a futex. With no time to wait, this one only compares a word. */
static bool is_readable(uintptr_t page)
{
    static const long no_time[2];
    long result =
        pp_host_syscall(SYS_futex, (long)page, FUTEX_WAIT_PRIVATE, UNLIKELY_WORD, (long)no_time, 0);
    return result == -EAGAIN || result == -ETIMEDOUT;
}

/* The bytes are the program's, and no sanitizer's business. */
__attribute__((no_sanitize("address", "thread"))) bool
pp_probe_read(struct pp_probe *probe, uintptr_t address, void *into, size_t size)
{
    if (address < PP_SMALLEST_PAGE || address + size + PP_SMALLEST_PAGE < address)
        return false;
    if (address < probe->start || address > probe->end)
        probe->start = probe->end = address / PP_SMALLEST_PAGE * PP_SMALLEST_PAGE;
    for (; probe->end < address + size; probe->end += PP_SMALLEST_PAGE)
        if (!is_readable(probe->end))
            return false;
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)into)[i] = ((const volatile uint8_t *)address)[i];
    return true;
}
