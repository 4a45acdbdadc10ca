/* SPDX-License-Identifier: MIT */
/* Interrupts of each kind; the macro given on the command line chooses. */
#include "support.h"

NAKED void SVC_Handler(void)
{
#ifdef FLOATS
    __asm__("vmov s0, r0; bx lr");
#else
    __asm__("nop; bx lr");
#endif
}

NAKED void call_service(void)
{
    __asm__("svc 0; bx lr");
}

NAKED void tick(void)
{
#ifdef NESTED
    __asm__("push {r4, lr}; movs r0, #9; bl spin; pop {r4, pc}");
#else
    __asm__("nop; nop; bx lr");
#endif
}

#ifndef MOVED
void SysTick_Handler(void) __attribute__((alias("tick")));
#endif

NAKED void PendSV_Handler(void)
{
    __asm__("push {r4, lr}; movs r0, #50; bl spin; pop {r4, pc}");
}

NAKED void leaf(void)
{
    __asm__("cmp r0, r0; it eq; bxeq lr; udf");
}

/* Every way to leave a block, and all that a price can depend on. */
NAKED void work(void)
{
    __asm__("push {r4, r5, lr}; movs r4, #20; movw r5, #0xed00; movt r5, #0xe000\n"
            "1: ldr r0, [sp]; ldr r1, [r5]; ldr r2, [sp, #4]; cmp r4, #5\n"
            "itt hi; addhi r0, #1; blhi leaf\n"
            "movw r3, #:lower16:leaf; movt r3, #:upper16:leaf; blx r3\n"
            "and r0, r4, #1; tbb [pc, r0]; .byte 1, 2; nop\n"
            "subs r4, #1; bne 1b; pop {r4, r5, pc}");
}

int main(void)
{
#if defined(MOVED)
    static void (*table[32])(void) __attribute__((aligned(256)));
    table[15] = tick;
    VTOR = (uint32_t)table;
#endif
#if defined(SERVICE)
    __asm__ volatile("vmov s0, r0" ::: "s0");
    call_service();
#elif defined(CHAINED)
    __asm__ volatile("cpsid i");
    pend(PEND_SV | PEND_SYSTICK);
    __asm__ volatile("cpsie i; isb");
#elif defined(NESTED)
    PRIORITIES = 0xff << 16;
    tick_every(97);
    for (int i = 0; i < 200; i++)
        pend(PEND_SV);
#else
    work();
    tick_every(53);
    for (int i = 0; i < 300; i++)
        work();
#endif
    return 0;
}
