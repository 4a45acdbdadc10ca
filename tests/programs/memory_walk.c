/* SPDX-License-Identifier: MIT */
/* Iterations with equal instructions, of which one strides through memory. */
#include <peakprof.h>
#include <stdlib.h>

#include "hand_counted.h"

enum { READS = 4096, STRIDING = 7 };

static volatile char memory[READS * 1024];

SEPARATE void walk(size_t stride)
{
    for (size_t i = 0; i < READS; i++)
        (void)memory[i * stride];
}

int main(void)
{
    static volatile size_t strides[12];
    for (int i = 0; i < 12; i++)
        strides[i] = i == STRIDING ? 1024 : 1;
    for (int i = 0; i < 12; i++) {
        PEAKPROF_SCOPE("walk");
        walk(strides[i]);
    }
    return 0;
}
