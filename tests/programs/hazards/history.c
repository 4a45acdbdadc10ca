/* SPDX-License-Identifier: MIT */
/* An old code base, and the changes that its macros stand for. */
#include <peakprof.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef RENAMED
#define load_voice fetch_voice
#line 400
#endif

static void *volatile kept;
static char sink;

static void load_voice(void)
{
    kept = malloc(32);
    if (write(STDOUT_FILENO, "", 0) != 0)
        abort();
}

static void mix(int block)
{
    for (volatile int i = 0; i < 20000; i++)
        continue;
    if (block % 4 == 0)
        load_voice();
#ifdef ALLOCATES
    if (block == 5)
        kept = malloc(64); /* the new allocation */
#endif
#ifdef SLEEPS
    if (block == 7)
        usleep(1); /* the new sleep */
#endif
}

/* Each `path` below 2^depth is another stack. */
__attribute__((noinline)) static void left(int depth, int path);
__attribute__((noinline)) static void right(int depth, int path)
{
    if (depth)
        (path & 1 ? left : right)(depth - 1, path >> 1);
    else
        kept = malloc(1);
    kept = NULL;
}

static void left(int depth, int path)
{
    right(depth, path);
    kept = &sink;
}

int main(int count, char **arguments)
{
    const char *way = count > 1 ? arguments[1] : "";
    free(kept = malloc(1));
    for (int block = 0; block < 12; block++) {
        if (way[0] == 'r' && block == 6)
            peakprof_reset();
        if (way[0] == 'f' && block == 6 && fork() > 0)
            wait(NULL);
        PEAKPROF_SCOPE("audio");
        mix(block);
        for (int path = 0; way[0] == 'w' && block == 1 && path < 1 << 13; path++)
            right(13, path);
    }
}
