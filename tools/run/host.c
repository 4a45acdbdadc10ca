/* SPDX-License-Identifier: MIT */
/* Enough of a host for the recorder's path patterns and files; nothing is recorded here. */
#include "base/host.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

long pp_host_syscall(long number, long a, long b, long c, long d, long e)
{
    long result = syscall(number, a, b, c, d, e);
    return result == -1 ? -errno : result;
}

const char *pp_host_getenv(const char *name)
{
    return getenv(name);
}
