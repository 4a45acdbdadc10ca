/* SPDX-License-Identifier: MIT */
/* Reads which iteration does extra work, and which only sleeps. */
#include <peakprof.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "hand_counted.h"

SEPARATE void extra_work(void)
{
    LOOP(200000000);
}

int main(void)
{
    char line[64];
    char *rest;
    if (!fgets(line, sizeof(line), stdin))
        return 1;
    long working = strtol(line, &rest, 10);
    long sleeping = strtol(rest, NULL, 10);
    for (int i = 0; i < 50; i++) {
        PEAKPROF_SCOPE("step");
        LOOP(50000);
        if (i == working)
            extra_work();
        if (i == sleeping)
            usleep(500000);
    }
    return puts("done") < 0;
}
