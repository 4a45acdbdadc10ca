/* SPDX-License-Identifier: MIT */
/* Calls first() of ./first.so. Usage: loader memory|deleted|replaced|both; the last also calls
 * second() of ./second.so. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

typedef void step(void);

static step *load(const char *path, const char *name)
{
    void *library = dlopen(path, RTLD_NOW);
    return library ? (step *)(uintptr_t)dlsym(library, name) : NULL;
}

int main(int count, char **arguments)
{
    const char *mode = arguments[count - 1];
    char path[4096];
    char folder[4000];
    snprintf(path, sizeof(path), "%s/first.so", getcwd(folder, sizeof(folder)));
    if (strcmp(mode, "memory") == 0) {
        int fd = memfd_create("bundle", 0);
        sendfile(fd, open(path, O_RDONLY), NULL, 1 << 24);
        snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
    }
    step *first = load(path, "first");
    step *second = strcmp(mode, "both") == 0 ? load("./second.so", "second") : NULL;
    if (!first || (strcmp(mode, "deleted") == 0 && unlink(path) != 0) ||
        (strcmp(mode, "replaced") == 0 && rename("second.so", path) != 0))
        return 2;
    for (int i = 0; i < 5; i++) {
        first();
        if (second)
            second();
    }
    return 0;
}
