/* SPDX-License-Identifier: MIT */
/* Three-way, around the first byte. A step sets a byte against a pivot. If each pivot is the least
 * or the greatest of different bytes, they add up to n + (n - 1) + ... + 2. */
#include "steps.h"

static void swap(uint8_t *a, uint8_t *b)
{
    uint8_t first = *a;
    *a = *b;
    *b = first;
}

static void run(uint8_t *bytes, long size)
{
    if (size < 2)
        return;
    uint8_t pivot = bytes[0];
    long low = 0;
    long high = size;
    for (long at = 0; at < high; steps++) {
        if (bytes[at] < pivot)
            swap(&bytes[low++], &bytes[at++]);
        else if (bytes[at] > pivot)
            swap(&bytes[at], &bytes[--high]);
        else
            at++;
    }
    run(bytes, low);
    run(bytes + high, size - high);
}
