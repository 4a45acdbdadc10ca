/* SPDX-License-Identifier: MIT */
/* The needs of the recorder and the engine that copier/host.c does not meet. */
#include "base/host.h"

#include <errno.h>
#include <glib.h>
#include <sched.h>

#include "engine/driver.h"

long pp_host_clone(int (*start)(void *unused), void *stack_top, int flags)
{
    long result = clone(start, stack_top, flags, NULL);
    return result == -1 ? -errno : result;
}

const char *pp_host_error_text(int error)
{
    return g_strerror(-error);
}

void *pp_driver_allocate(size_t count, size_t size)
{
    return g_malloc0_n(count, size);
}

void *pp_driver_resize(void *memory, size_t size)
{
    return g_realloc(memory, size);
}

void pp_driver_free(void *memory)
{
    g_free(memory);
}
