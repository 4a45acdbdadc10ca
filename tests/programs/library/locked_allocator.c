/* SPDX-License-Identifier: MIT */
/* An allocator that marks a region while it holds its lock, from before main on. */
#include "common.h"

void *__libc_malloc(size_t size);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

NAMED static void *take(size_t size)
{
    pthread_mutex_lock(&lock);
    iterate("take", 10);
    void *block = __libc_malloc(size);
    pthread_mutex_unlock(&lock);
    return block;
}

void *malloc(size_t size)
{
    return take(size);
}

static void *allocate(void *unused)
{
    void *(*volatile function)(size_t) = malloc;
    for (int i = 0; i < 50; i++)
        free(function(10));
    return unused;
}

int main(void)
{
    allocate(NULL);
    join(spawn(allocate, 0));
}
