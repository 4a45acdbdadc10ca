/* SPDX-License-Identifier: MIT */
/* A program written for the patched callgrind: it dumps at each new maximum. Run it with
 * `peakprof-run --tool ./callgrind_idiom`, then read the dumps with `peakprof-report`. */
#include <peakprof/callgrind.h>
#include <stdio.h>

static volatile unsigned checksum;

static __attribute__((noinline)) void handle_packet(unsigned length)
{
    for (unsigned i = 0; i < length; i++)
        checksum = checksum * 31 + i;
}

int main(void)
{
    unsigned long long worst = 0;
    for (unsigned packet = 0; packet < 50; packet++) {
        unsigned long long before;
        unsigned long long after;
        CALLGRIND_ZERO_STATS;
        CALLGRIND_START_INSTRUMENTATION;
        CALLGRIND_GET_TOTAL_COSTS(before);
        handle_packet(64 + packet * 733 % 1400);
        CALLGRIND_GET_TOTAL_COSTS(after);
        if (after - before > worst) {
            worst = after - before;
            CALLGRIND_DUMP_STATS;
        }
        CALLGRIND_STOP_INSTRUMENTATION;
    }
    printf("worst packet: %llu instructions\n", worst);
    return 0;
}
