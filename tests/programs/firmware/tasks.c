/* SPDX-License-Identifier: MIT */
/* Three tasks of one function, which all wait at the same addresses. They are switched by PendSV,
 * at a timer and when they yield, or with COOPERATIVE by a function. */
#include <peakprof.h>

#include "support.h"

enum { TASKS = 3, STACK_WORDS = 512 };

static uint32_t stacks[TASKS][STACK_WORDS] __attribute__((aligned(8)));
static uint32_t *saved[TASKS + 1]; /* the last is main's */
static unsigned running = TASKS;

#ifdef COOPERATIVE
NAKED void swap(uint32_t **from, uint32_t **to)
{
    __asm__("push {r4-r11, lr}; str sp, [r0]; ldr sp, [r1]; pop {r4-r11, pc}");
}

static __attribute__((noinline)) void yield(void)
{
    unsigned from = running;
    running = running + 1 < TASKS ? running + 1 : 0;
    swap(&saved[from], &saved[running]);
    __asm__ volatile("");
}
#else
__attribute__((used)) uint32_t *choose(uint32_t *from)
{
    saved[running] = from;
    running = running + 1 < TASKS ? running + 1 : 0;
    return saved[running];
}

NAKED void PendSV_Handler(void)
{
    __asm__("mrs r0, psp; stmdb r0!, {r4-r11}; bl choose; ldmia r0!, {r4-r11}; msr psp, r0\n"
            "mvn lr, #2; bx lr");
}

void SysTick_Handler(void)
{
    ICSR = PEND_SV;
}

static __attribute__((noinline)) void yield(void)
{
    pend(PEND_SV);
}
#endif

__attribute__((noinline)) void step(unsigned n)
{
    spin(n);
    yield();
    spin(n);
    __asm__ volatile("");
}

static void task(void)
{
    static const char *const names[TASKS] = {"a", "b", "c"};
    unsigned own = running;
    peakprof_thread_register(names[own]);
    for (;;) {
        PEAKPROF_BEGIN("round");
        step(100 * (own + 1));
        PEAKPROF_END("round");
    }
}

int main(void)
{
    static uint32_t scratch[32];
    for (unsigned i = 0; i < TASKS; i++) {
        uint32_t *top = stacks[i] + STACK_WORDS;
#ifdef COOPERATIVE
        top[-1] = (uint32_t)task;
        saved[i] = top - 9;
#else
        top[-1] = 1 << 24;
        top[-2] = (uint32_t)task & ~1U;
        saved[i] = top - 16;
#endif
    }
    __asm__ volatile("msr psp, %0" : : "r"(scratch + 32));
#ifndef COOPERATIVE
    tick_every(331);
#endif
    yield();
    return 1;
}
