/* SPDX-License-Identifier: MIT */
/* A plug-in whose function has the name given as WORK. */
#include <peakprof.h>

__attribute__((noinline)) static void WORK(long amount)
{
    for (long i = 0; i < amount; i++)
        __asm__ volatile("");
#ifdef REGION
    PEAKPROF_BEGIN(REGION);
    PEAKPROF_END(REGION);
#endif
}

void enter(long amount)
{
    WORK(amount);
    __asm__ volatile("");
}

#ifdef IN_CONSTRUCTOR
extern void while_loading(void);

__attribute__((constructor)) static void on_load(void)
{
    while_loading();
}
#endif
