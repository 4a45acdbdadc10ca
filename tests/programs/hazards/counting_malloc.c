/* SPDX-License-Identifier: MIT */
/* An oracle for a native run. Takes the place of libpeakprof and of the allocator, and counts the
 * calls inside regions; a system call that nothing else makes marks their edges for strace. */
#include <stdint.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_realloc(void *block, size_t size);
void __libc_free(void *block);

static int depth;
static long mallocs;
static long reallocs;
static long frees;

void peakprof_region_begin(void *region)
{
    (void)region;
    depth++;
    syscall(SYS_getpgid, 1);
}

uint64_t peakprof_region_end(void *region)
{
    (void)region;
    syscall(SYS_getpgid, 2);
    depth--;
    return 0;
}

void *malloc(size_t size)
{
    mallocs += depth > 0;
    return __libc_malloc(size);
}

void *realloc(void *block, size_t size)
{
    reallocs += depth > 0;
    return __libc_realloc(block, size);
}

void free(void *block)
{
    frees += depth > 0 && block;
    __libc_free(block);
}

__attribute__((destructor)) static void print_counts(void)
{
    printf("{\"malloc\": %ld, \"realloc\": %ld, \"free\": %ld}\n", mallocs, reallocs, frees);
}
