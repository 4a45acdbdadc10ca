/* SPDX-License-Identifier: MIT */
/* The cost of calling a small function, for a run in which that is hooked or traced. */
#include <stdio.h>
#include <time.h>
#include <x86intrin.h>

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

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static inline __attribute__((always_inline)) void measure(const char *name, void (*body)(int))
{
    double best = 1e9;
    double first = now();
    for (int batch = 0; batch < BATCHES; batch++) {
        double start = now();
        for (int i = 0; i < CALLS; i++)
            body(i);
        double each = (now() - start) / CALLS;
        best = each < best ? each : best;
    }
    printf("%s %f\n%s_mean %f\n", name, best, name, (now() - first) / BATCHES / CALLS);
}

int main(void)
{
    measure("bare", read_twice);
    measure("call", step);
    return 0;
}
