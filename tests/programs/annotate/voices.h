/* SPDX-License-Identifier: MIT */
#ifndef VOICES_H
#define VOICES_H

static volatile unsigned long sink;

__attribute__((always_inline)) static inline void steal(int count)
{
#pragma GCC unroll 1
    for (int i = 0; i < count; i++)
        sink = sink * 3 + (sink >> 2) + 1; /* hot */
}

#endif
