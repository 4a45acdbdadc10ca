/* SPDX-License-Identifier: MIT */
/* Of each three iterations, one makes no system call, one reads, and one has free() unmap. */
#include <fcntl.h>
#include <malloc.h>
#include <peakprof.h>
#include <stdlib.h>
#include <unistd.h>

#include "work.h"

static char buffer[1 << 20];
static void *volatile block;

int main(void)
{
    int zeros = open("/dev/zero", O_RDONLY);
    mallopt(M_MMAP_THRESHOLD, sizeof(buffer) / 2);
    if (read(zeros, buffer, sizeof(buffer)) < 0)
        return 1;
    for (int i = 0; i < 30; i++) {
        long turns = 20000;
        block = i % 3 == 2 ? malloc(sizeof(buffer)) : NULL;
        PEAKPROF_BEGIN("step");
        TURN(turns);
        if (i % 3 == 1 && read(zeros, buffer, sizeof(buffer)) < 0)
            return 1;
        free(block);
        PEAKPROF_END("step");
    }
    return 0;
}
