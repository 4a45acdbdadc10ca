/* SPDX-License-Identifier: MIT */
/* Fuzz targets, one for each macro. */
#include <peakprof.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static volatile long sink;

/* A function for each, so that their loops have different edges. */
#define SPENDER(name)                                                                              \
    __attribute__((noinline, unused)) static void name(long turns)                                 \
    {                                                                                              \
        for (sink = __LINE__; turns > 0; turns--)                                                  \
            sink++;                                                                                \
    }
SPENDER(spend)
SPENDER(spend_elsewhere)

#ifdef OWN_HOOKS
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);

int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    printf("initialised with %s\n", (*arguments)[*count - 1]);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed)
{
    (void)seed;
    size = LLVMFuzzerMutate(bytes, size, room);
    if (size >= 4)
        for (int i = 0; i < 4; i++)
            bytes[i] = (uint8_t)(0x51 + 37 * i);
    return size;
}
#endif

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (!bytes || size < 4)
        return 0;
#if defined(KINDS)
    if (bytes[0] & 1)
        spend(16L * bytes[1]);
    else
        spend_elsewhere(8L * bytes[2]);
#elif defined(MARKED)
    /* Outside, and in the sum of the iterations, high bytes cost most. In the worst one, zeros do.
     */
    long zeros = 0;
    for (size_t i = 0; i < size; i++) {
        spend_elsewhere(bytes[i]);
        PEAKPROF_BEGIN("operation");
        spend(bytes[i] ? bytes[i] / 2 : 16 * ++zeros);
        peakprof_pause();
        spend_elsewhere(4L * bytes[i]);
        peakprof_resume();
        PEAKPROF_END("operation");
    }
    PEAKPROF_BEGIN("tail");
    spend(bytes[0] / 4);
    PEAKPROF_END("tail");
#elif defined(OWN_HOOKS)
    uint32_t mark;
    memcpy(&mark, bytes, sizeof(mark));
    /* No comparison gives the mark away. */
    spend(mark * 2654435761U % 1000003 == 0xc09b7651U * 2654435761U % 1000003 ? 5000 : 1);
#elif defined(MOVES)
    static char block[1 << 16];
    memmove(block + 1, block, 255U * bytes[0]);
#elif defined(FAULT)
    spend(bytes[0]);
    while (bytes[0] == 255 && bytes[1] == 'x')
        FAULT;
#endif
    return 0;
}
