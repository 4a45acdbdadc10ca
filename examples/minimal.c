/* SPDX-License-Identifier: MIT */
/* The least that a program needs: one region, and a tag that tells its iterations apart. */
#include <peakprof.h>
#include <stdio.h>

/* Most numbers reach 1 quickly, and a few wander for long. */
static int collatz_steps(uint64_t number)
{
    int steps = 0;
    for (; number != 1; steps++)
        number = number % 2 ? 3 * number + 1 : number / 2;
    return steps;
}

int main(void)
{
    peakprof_region *step = peakprof_region_get("step");
    long total = 0;
    for (int number = 1; number <= 10000; number++) {
        peakprof_region_begin(step);
        peakprof_tag_int("number", number);
        total += collatz_steps((uint64_t)number);
        peakprof_region_end(step);
    }
    printf("%ld steps\n", total);
    return 0;
}
