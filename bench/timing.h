/* SPDX-License-Identifier: MIT */
/* Timing for the benchmarks, which print one NAME VALUE to a line. */
#ifndef TIMING_H
#define TIMING_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

__attribute__((no_instrument_function)) static inline double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* Lowers `best` to this batch's ns for each pass. The best of many short batches is the one that
 * nothing else disturbed. */
#define TIME_BATCH(best, passes, body)                                                             \
    do {                                                                                           \
        double started = now_ns();                                                                 \
        for (long pass = 0; pass < (passes); pass++) {                                             \
            body;                                                                                  \
        }                                                                                          \
        double each = (now_ns() - started) / (double)(passes);                                     \
        (best) = (best) == 0 || each < (best) ? each : (best);                                     \
    } while (0)

/* Not getrusage, which remembers the program that started this one. */
static inline double peak_memory_kb(void)
{
    char line[256];
    double kb = 0;
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof(line), status))
        if (strncmp(line, "VmHWM:", strlen("VmHWM:")) == 0)
            kb = strtod(line + strlen("VmHWM:"), NULL);
    if (status)
        fclose(status);
    return kb;
}

static inline void print(const char *name, double value)
{
    printf("%s %.3f\n", name, value);
}

#endif
