/* SPDX-License-Identifier: MIT */
/* The host of a program of our own that handles captures, on one thread, and records nothing. */
#include "base/host.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

long pp_host_syscall(long number, long a, long b, long c, long d, long e)
{
    long result = syscall(number, a, b, c, d, e);
    return result == -1 ? -errno : result;
}

void *pp_host_map(int fd, uint64_t offset, size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd, (off_t)offset);
    return memory == MAP_FAILED ? NULL : memory;
}

void pp_host_unmap(void *memory, size_t size)
{
    munmap(memory, size);
}

const char *pp_host_getenv(const char *name)
{
    return getenv(name);
}

void pp_host_format(char *buffer, size_t size, const char *format, va_list arguments)
{
    vsnprintf(buffer, size, format, arguments);
}

void pp_host_print(const char *line)
{
    fputs(line, stderr);
}

void pp_host_lock(void)
{
}

void pp_host_unlock(void)
{
}
