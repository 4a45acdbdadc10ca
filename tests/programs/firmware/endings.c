/* SPDX-License-Identifier: MIT */
/* Five steps, and then what the macro given on the command line says. */
#include "support.h"

#define UART ((volatile uint32_t *)0x40004000)

#ifdef HANDLED
void HardFault_Handler(void)
{
    for (;;)
        spin(1);
}
#endif

__attribute__((noinline)) void misbehave(void)
{
#if defined(FAULT)
    *(volatile uint32_t *)0x70000000 = 1;
#elif defined(LOCKUP)
    __asm__ volatile("cpsid f; udf");
#elif defined(SLEEP)
    UART[2] = 1;
    UART[0] = '\n';
    for (;;)
        __asm__ volatile("wfi");
#elif defined(FOR_EVER)
    for (;;)
        spin(10);
#endif
}

int main(void)
{
    for (int i = 0; i < 5; i++)
        spin(10);
    misbehave();
    return 7;
}
