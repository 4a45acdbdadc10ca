/* SPDX-License-Identifier: MIT */
/* A host that measures its own malloc, which the loader and PAPI call as well. */
#include "common.h"

void *__libc_malloc(size_t size);
void __libc_free(void *block);

static int measuring;

void *malloc(size_t size)
{
    if (measuring)
        iterate("malloc", 10);
    return __libc_malloc(size);
}

void free(void *block)
{
    if (measuring)
        iterate("free", 10);
    __libc_free(block);
}

static void *allocate(void *unused)
{
    void *volatile block = malloc(10);
    free(block);
    return unused;
}

int main(void)
{
    measuring = 1;
    allocate(NULL);
    for (int i = 0; i < 3; i++)
        join(spawn(allocate, 0));
}
