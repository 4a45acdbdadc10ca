/* SPDX-License-Identifier: MIT */
/* wide regions: 200 of them. wide threads: 12, whose iterations each have 1,000 call paths. */
#include <peakprof.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "work.h"

#define TWICE(name, callee)                                                                        \
    SEPARATE void name(void)                                                                       \
    {                                                                                              \
        callee();                                                                                  \
        callee();                                                                                  \
        NO_TAIL_CALL();                                                                            \
    }

SEPARATE void leaf(void)
{
    NO_TAIL_CALL();
}

TWICE(a, leaf)
TWICE(b, a)
TWICE(c, b)
TWICE(d, c)
TWICE(e, d)
TWICE(f, e)
TWICE(g, f)
TWICE(h, g)
TWICE(i, h)

static void *serve(void *unused)
{
    for (int k = 0; k < 5; k++) {
        PEAKPROF_SCOPE("request");
        i();
    }
    return unused;
}

int main(int argc, char **argv)
{
    int has_threads = argc > 1 && strcmp(argv[1], "threads") == 0;
    for (int k = 0; k < 12 && has_threads; k++) {
        pthread_t thread;
        pthread_create(&thread, NULL, serve, NULL);
        pthread_join(thread, NULL);
    }
    for (int k = 0; k < 200 && !has_threads; k++) {
        char name[32];
        snprintf(name, sizeof(name), "kernel%d", k);
        PEAKPROF_SCOPE(name);
    }
    return 0;
}
