/* SPDX-License-Identifier: MIT */
/* Two kinds of spike: an inlined loop in iteration 20, and a library's work in 5, 15, 25 and 35. */
#include <peakprof.h>
#include <stdio.h>
#include <stdlib.h>

#include "voices.h"

static char text[4096];

__attribute__((noinline)) static void describe(int count)
{
    for (int i = 0; i < count; i++)
        sink += (unsigned)snprintf(text, sizeof(text), "%d of %d", i, count); /* formats */
}

/* This comment
 * lies far from
 * whatever runs,
 * and is never quoted.
 *
 * So is
 * its end. */

__attribute__((noinline)) static void mix(int block, int burst)
{
    sink += (unsigned)block;          /* always */
    steal(block == 20 ? burst : 100); /* inlines */
    if (block % 10 == 5)
        describe(20); /* calls */
    sink += 2;
}

int main(int argc, char **argv)
{
    int burst = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 30000;
    describe(1);
    for (int block = 0; block < 40; block++) {
        PEAKPROF_BEGIN("block");
        mix(block, burst);
        PEAKPROF_END("block");
    }
    return 0;
}
