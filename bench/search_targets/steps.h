/* SPDX-License-Identifier: MIT */
/* A target counts its own steps, and prints each new record, whoever drives it. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static long steps;
static long most_steps;

static void run(uint8_t *bytes, long size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    uint8_t copy[256];
    size = size < sizeof(copy) ? size : sizeof(copy);
    memcpy(copy, bytes, size);
    steps = 0;
    run(copy, (long)size);
    if (steps > most_steps)
        dprintf(STDOUT_FILENO, "%ld\n", most_steps = steps);
    return 0;
}
