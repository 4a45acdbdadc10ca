/* SPDX-License-Identifier: MIT */
/* watched THREADS ROUNDS NAP_US: each thread runs iterations that are on time, with a nap after
 * each. Prints their p99, its parent's CPU time in the first half second, and its share of a core
 * after that. */
#include <peakprof.h>
#include <pthread.h>
#include <unistd.h>

#include "timing.h"

enum { MOST_THREADS = 64, START_US = 500000 };
static const double DURATION_NS = 2e9;

static long rounds;
static long nap_us;

static void work(long count)
{
    for (uint64_t state = 1; count--;) {
        state = state * 6364136223846793005U + 1;
        __asm__ volatile("" : "+r"(state));
    }
}

static void *run(void *unused)
{
    for (double end = now_ns() + DURATION_NS; now_ns() < end;) {
        PEAKPROF_BEGIN("step");
        work(rounds);
        PEAKPROF_END("step");
        if (nap_us)
            usleep((useconds_t)nap_us);
    }
    return unused;
}

static double parent_cpu_ns(void)
{
    clockid_t clock;
    struct timespec used = {0};
    if (clock_getcpuclockid(getppid(), &clock) == 0)
        clock_gettime(clock, &used);
    return (double)used.tv_sec * 1e9 + (double)used.tv_nsec;
}

int main(int count, char **arguments)
{
    long threads = count == 4 ? strtol(arguments[1], NULL, 10) : 0;
    if (threads < 1 || threads > MOST_THREADS)
        return 2;
    rounds = strtol(arguments[2], NULL, 10);
    nap_us = strtol(arguments[3], NULL, 10);
    pthread_t all[MOST_THREADS];
    double before = parent_cpu_ns();
    for (long i = 0; i < threads; i++)
        pthread_create(&all[i], NULL, run, NULL);
    usleep(START_US);
    double began = now_ns();
    double used = parent_cpu_ns();
    print("start_ms", (used - before) / 1e6);
    for (long i = 0; i < threads; i++)
        pthread_join(all[i], NULL);
    print("percent", 100 * (parent_cpu_ns() - used) / (now_ns() - began));
    peakprof_stats stats = {.size = sizeof(stats)};
    peakprof_region_get_stats(peakprof_region_get("step"), &stats);
    print("p99", (double)stats.p99);
    return 0;
}
