/* SPDX-License-Identifier: MIT */
/* Loads a library when the program is already running, and prints what a function of it returns. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int count, char **arguments)
{
    puts("started");
    fflush(stdout);
    void *address =
        count > 2 ? dlsym(dlopen(arguments[1], RTLD_NOW | RTLD_GLOBAL), arguments[2]) : NULL;
    const char *(*function)(void);
    memcpy(&function, &address, sizeof(address));
    return !address || puts(function()) < 0;
}
