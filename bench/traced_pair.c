/* SPDX-License-Identifier: MIT */
/* An empty function, for uftrace to record the entry and exit of. */
#include "timing.h"

static __attribute__((noinline)) void traced(void)
{
    __asm__ volatile("");
}

int main(void)
{
    double pair = 0;
    for (int batch = 0; batch < 100; batch++)
        TIME_BATCH(pair, 20000, traced());
    print("pair", pair);
    return 0;
}
