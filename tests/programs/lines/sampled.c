/* SPDX-License-Identifier: MIT */
/* Iteration 20 of "long" spends 60 ms more in one line. "brief" is too short for samples to tell.
 */
#include <peakprof.h>
#include <time.h>

static volatile long sink;

static long cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

// clang-format off
static inline void burst(void)
{
    for (long i = 0; i < 2000000; i++) sink = sink + i; // burst
}
// clang-format on

int main(void)
{
    peakprof_region *regions[] = {peakprof_region_get("long"), peakprof_region_get("brief")};
    for (int i = 0; i < 40; i++) {
        peakprof_region_begin(regions[0]);
        for (long until = cpu_ms() + 60; i == 20 && cpu_ms() < until;)
            burst();
        peakprof_region_end(regions[0]);
        peakprof_region_begin(regions[1]);
        for (long k = 0; k < (i == 20 ? 50000 : 5000); k++)
            sink = k;
        peakprof_region_end(regions[1]);
    }
    return 0;
}
