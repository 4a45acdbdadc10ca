/* SPDX-License-Identifier: MIT */
/* An empty function, for uftrace to record the entry and exit of. */
#include "timing.h"

enum { BATCHES = 600, PASSES = 10000 };

static __attribute__((noinline)) void traced(void)
{
    __asm__ volatile("");
}

int main(void)
{
    double pair = 0;
    double began = now_ns();
    for (int batch = 0; batch < BATCHES; batch++)
        TIME_BATCH(pair, PASSES, traced());
    print("mean", (now_ns() - began) / BATCHES / PASSES);
    print("pair", pair);
    return 0;
}
