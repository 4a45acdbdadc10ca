/* SPDX-License-Identifier: MIT */
/* Functions that end in a jump to one whose result depends on its caller. Its argument is a
 * plug-in, which only this program's RUNPATH leads to. */
#include <dlfcn.h>
#include <stdio.h>

static void *(*volatile open_library)(const char *, int) = dlopen;

__attribute__((noinline)) void *hooked_open(const char *name)
{
    return name ? open_library(name, RTLD_NOW) : NULL;
}

__attribute__((noinline)) void *hooked_outer(const char *name)
{
    return hooked_open(name);
}

__attribute__((noinline)) void *hooked_next(const char *name)
{
    return dlsym(RTLD_NEXT, name);
}

int main(int count, char **arguments)
{
    /* Of the libraries, only the hooks' has it. */
    static const char ours[] = "peakprof_region_begin";
    printf("%d", hooked_outer(arguments[count - 1]) != NULL);
    printf(" %d", hooked_next(ours) == dlsym(RTLD_NEXT, ours));
    printf(" %d\n", hooked_outer(arguments[count]) == NULL);
    return 0;
}
