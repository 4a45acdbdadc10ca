/* SPDX-License-Identifier: MIT */
/* Loads the library when the program is already running. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int count, char **arguments)
{
    puts("started");
    fflush(stdout);
    void *address =
        count > 1 ? dlsym(dlopen(arguments[1], RTLD_NOW | RTLD_GLOBAL), "peakprof_backend_name")
                  : NULL;
    const char *(*backend_name)(void);
    memcpy(&backend_name, &address, sizeof(address));
    return !address || puts(backend_name()) < 0;
}
