/* SPDX-License-Identifier: MIT */
/* The recorder's needs, met from libc without malloc or stdio streams. */
#include "base/host.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

long pp_host_syscall(long number, long a, long b, long c, long d, long e)
{
    int saved = errno;
    long result = syscall(number, a, b, c, d, e);
    if (result == -1)
        result = -errno;
    errno = saved;
    return result;
}

/* Under this name no sanitizer takes it for a fork. */
int pp_libc_clone(int (*start)(void *), void *stack, int flags, void *argument,
                  ...) __asm__("__clone");

long pp_host_clone(int (*start)(void *unused), void *stack_top, int flags)
{
    int saved = errno;
    long result = pp_libc_clone(start, stack_top, flags, NULL);
    if (result == -1)
        result = -errno;
    errno = saved;
    return result;
}

const char *pp_host_getenv(const char *name)
{
    return secure_getenv(name);
}

void pp_host_format(char *buffer, size_t size, const char *format, va_list arguments)
{
    vsnprintf(buffer, size, format, arguments);
}

/* strerror() may load a translation, which allocates. */
const char *pp_host_error_text(int error)
{
#if __GLIBC_PREREQ(2, 32)
    const char *text = strerrordesc_np(-error);
#else
    const char *text = -error < sys_nerr ? sys_errlist[-error] : NULL;
#endif
    return text ? text : "Unknown error";
}
