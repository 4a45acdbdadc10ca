/* SPDX-License-Identifier: MIT */
/* What the recorder needs from the program around it: the library, or the Valgrind tool. */
#ifndef PP_HOST_H
#define PP_HOST_H

#include <stdarg.h>

#include "compiler.h"

enum { PP_SMALLEST_PAGE = 4096 };

/* Returns the result or a negative errno. */
long pp_host_syscall(long number, long a, long b, long c, long d, long e);
/* Zeroed private pages for `fd` -1, else that file's pages, shared. NULL on failure. */
void *pp_host_map(int fd, uint64_t offset, size_t size);
void pp_host_unmap(void *memory, size_t size);
/* Runs `start` in a new process, on the stack below `stack_top`; its pid or a negative errno. */
long pp_host_clone(int (*start)(void *unused), void *stack_top, int flags);

const char *pp_host_getenv(const char *name);
void pp_host_format(char *buffer, size_t size, const char *format, va_list arguments)
    PP_PRINTF(3, 0);
void pp_host_print(const char *line);
/* Of a negative errno. */
const char *pp_host_error_text(int error);

/* Guards everything that is not one thread's own. Nests. */
void pp_host_lock(void);
void pp_host_unlock(void);

#endif
