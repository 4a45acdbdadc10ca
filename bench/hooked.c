/* SPDX-License-Identifier: MIT */
/* The cost of calling a small function, for a run in which that is hooked or traced. */
#include <stdio.h>
#include <x86intrin.h>

#include "timing.h"

enum { BATCHES = 100, CALLS = 20000 };

static volatile unsigned long long sink;

__attribute__((noinline)) void step(int n)
{
    /* uftrace cannot move a first instruction that names a global. */
    sink = (unsigned)n * 1000003U + 7;
}

static void read_twice(int n)
{
    (void)n;
    unsigned long long begin = __rdtsc();
    sink = __rdtsc() - begin;
}

static inline __attribute__((always_inline)) void measure(const char *name, void (*body)(int))
{
    double best = 0;
    double first = now_ns();
    for (int batch = 0; batch < BATCHES; batch++)
        TIME_BATCH(best, CALLS, body((int)pass));
    printf("%s %f\n%s_mean %f\n", name, best, name, (now_ns() - first) / BATCHES / CALLS);
}

int main(void)
{
    measure("bare", read_twice);
    measure("call", step);
    return 0;
}
