/* SPDX-License-Identifier: MIT */
/* 40 steps: number 11 computes for long, and number 29 sleeps. */
#include <stdio.h>
#include <unistd.h>
#ifdef MARKED
#include <peakprof.h>
#endif

#ifndef STEPS
#define STEPS 40
#endif

static volatile long sink;

__attribute__((noinline)) void extra_work(long turns)
{
    for (long i = 0; i < turns; i++)
        sink += i;
}

__attribute__((noinline)) void nap(void)
{
    usleep(150000);
    sink++;
}

__attribute__((noinline)) void step(int number, int frames)
{
    extra_work(number == 11 ? 100000000 : frames);
    if (number == 29)
        nap();
    sink++;
}

int main(void)
{
    for (int i = 0; i < STEPS; i++) {
#ifdef MARKED
        PEAKPROF_SCOPE("round");
#endif
        step(i, 1000 + i % 40);
    }
    return puts("done") < 0;
}
