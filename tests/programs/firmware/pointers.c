/* SPDX-License-Identifier: MIT */
/* A handler that is also called through a pointer; the macro given on the command line says how. */
#include "support.h"

NAKED void PendSV_Handler(void)
{
    __asm__("nop; bx lr");
}

NAKED void twin(void)
{
    __asm__("nop; bx lr");
}

NAKED void SysTick_Handler(void)
{
    __asm__("bx lr");
}

NAKED void call(void (*target)(void))
{
    __asm__("push {r4, lr}; blx r0; pop {r4, pc}");
}

NAKED void call_twin(void (*target)(void))
{
    __asm__("push {r4, lr}; blx r0; pop {r4, pc}");
}

NAKED void jump(void (*target)(void))
{
    __asm__("bx r0");
}

NAKED void jump_twin(void (*target)(void))
{
    __asm__("bx r0");
}

int main(void)
{
#if defined(FROM_TABLE)
    /* Nothing but the vector table holds its address. */
    void (*const volatile *table)(void) = (void (*const volatile *)(void))VTOR;
    FROM_TABLE(table[14]);
#elif defined(STRUCK)
    /* Sooner or later its own interrupt comes just at the call. */
    tick_every(53);
    for (int i = 0; i < 3000; i++) {
        call(SysTick_Handler);
        spin(1 + i % 7);
    }
#else
    pend(PEND_SV);
#ifdef TICKING
    tick_every(53);
#endif
    for (int i = 0; i < 300; i++) {
        call(PendSV_Handler);
        call_twin(twin);
        jump(PendSV_Handler);
        jump_twin(twin);
        PendSV_Handler();
        spin(1 + i % 7);
    }
#endif
    return 0;
}
