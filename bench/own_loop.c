/* SPDX-License-Identifier: MIT */
/* A pair as users time it: in a plain loop with a little work, as the mean of a long run, so with
 * every peak and interrupt that falls into it. */
#include <peakprof.h>
#include <x86intrin.h>

#include "timing.h"

enum { ROUNDS = 5, PASSES = 2000000 };

static volatile uint64_t state;

static void with_handle(peakprof_region *region)
{
    peakprof_region_begin(region);
    state++;
    peakprof_region_end(region);
}

static void by_name(void)
{
    PEAKPROF_BEGIN("named");
    state++;
    PEAKPROF_END("named");
}

static void with_timestamps(void)
{
    __asm__ volatile("" : : "r"(__rdtsc()));
    state++;
    __asm__ volatile("" : : "r"(__rdtsc()));
}

int main(void)
{
    peakprof_region *region = peakprof_region_get("step");
    double pair = 0;
    double named = 0;
    double bare = 0;
    for (int round = 0; round < ROUNDS; round++) {
        TIME_BATCH(pair, PASSES, with_handle(region));
        TIME_BATCH(named, PASSES, by_name());
        TIME_BATCH(bare, PASSES, with_timestamps());
    }
    print("pair", pair);
    print("named", named);
    print("bare", bare);
    return 0;
}
