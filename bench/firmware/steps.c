/* SPDX-License-Identifier: MIT */
/* Firmware that calls step() for a few hundred million instructions: SORT, FLOATS or TICKS. */
#include <stdint.h>

#define SYSTICK ((volatile uint32_t *)0xe000e010)

static volatile uint32_t steps;

#if defined(SORT)
enum { STEPS = 10000, COUNT = 128 };
uint32_t sorted[COUNT];

__attribute__((noinline)) void step(void)
{
    static uint32_t state = 1;
    for (int count = 0; count < COUNT; count++) {
        int at = count;
        state = state * 1664525 + 1013904223;
        for (; at > 0 && sorted[at - 1] > state; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = state;
    }
}
#else
#ifdef FLOATS
enum { STEPS = 10000, ROUNDS = 100 };
#else
enum { STEPS = 300000, ROUNDS = 1 };
#endif
static volatile double level = 1;

__attribute__((noinline)) void step(void)
{
    for (int i = 0; i < ROUNDS; i++)
        level = level * 0.99 + (i + 1);
}
#endif

void SysTick_Handler(void)
{
    step();
    steps++;
}

int main(void)
{
#ifdef TICKS
    SYSTICK[1] = 249;
    SYSTICK[0] = 7;
    while (steps < STEPS) {
    }
#else
    while (steps++ < STEPS)
        step();
#endif
    return 0;
}
