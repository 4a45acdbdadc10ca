/* SPDX-License-Identifier: MIT */
/* For firmware under test. Its measured work is in assembly, so that it can be counted by hand. */
#include <stdint.h>

#define SYSTICK ((volatile uint32_t *)0xe000e010)
#define ICSR (*(volatile uint32_t *)0xe000ed04)
#define VTOR (*(volatile uint32_t *)0xe000ed08)
#define PRIORITIES (*(volatile uint32_t *)0xe000ed20) /* of SysTick and PendSV, from the top */
#define NAKED __attribute__((naked, noinline, used))

enum { PEND_SV = 1 << 28, PEND_SYSTICK = 1 << 26 };

#ifdef __cplusplus
extern "C" {
#endif
/* 2n + 1 instructions in 4n + 1 cycles. */
void spin(unsigned n);
#ifdef __cplusplus
}
#endif
__asm__(".pushsection .text\n .syntax unified\n .thumb_func\n .global spin\n"
        "spin: subs r0, #1\n bne spin\n bx lr\n .size spin, . - spin\n .popsection");

static inline void tick_every(uint32_t clocks)
{
    SYSTICK[1] = clocks - 1;
    SYSTICK[2] = 0;
    SYSTICK[0] = 7;
}

static inline void pend(uint32_t which)
{
    ICSR = which;
    __asm__ volatile("dsb; isb" ::: "memory");
}
