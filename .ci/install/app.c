/* SPDX-License-Identifier: MIT */
/* A user's program, in the common subset of C99 and C++17. Iteration 7 is the worst. */
#include <peakprof.h>
#include <poll.h>

static volatile long sink;

/* The sleep makes it the worst by the clock too, on a busy machine. */
__attribute__((noinline)) static void rare_work(void)
{
    for (int i = 0; i < 100000; i++)
        sink = sink + i;
    poll(NULL, 0, 200);
}

__attribute__((noinline)) static void run_step(int number)
{
    PEAKPROF_SCOPE("step");
    peakprof_tag_int("number", number);
    if (number == 7)
        rare_work();
}

int main(void)
{
    for (int number = 0; number < 10; number++)
        run_step(number);
    return 0;
}
