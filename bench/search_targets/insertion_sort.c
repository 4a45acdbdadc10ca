/* SPDX-License-Identifier: MIT */
/* A step is a shift. Each of the n (n - 1) / 2 pairs makes one if the bytes fall. */
#include "steps.h"

static void run(uint8_t *bytes, long size)
{
    for (long i = 1; i < size; i++) {
        uint8_t byte = bytes[i];
        long at = i;
        for (; at > 0 && bytes[at - 1] > byte; at--, steps++)
            bytes[at] = bytes[at - 1];
        bytes[at] = byte;
    }
}
