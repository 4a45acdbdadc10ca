/* SPDX-License-Identifier: MIT */
#include <peakprof.h>

#ifndef NAME
#define NAME first
#endif
#define QUOTED(name) #name
#define TEXT(name) QUOTED(name)

void NAME(void)
{
    PEAKPROF_BEGIN(TEXT(NAME));
    for (volatile int i = 0; i < 10; i++)
        continue;
    PEAKPROF_END(TEXT(NAME));
}
