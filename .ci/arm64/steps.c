/* SPDX-License-Identifier: MIT */
/* Steps that call into libc and back, of which number 7 is long. */
#include <fenv.h>
#include <peakprof.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>
#include <valgrind/callgrind.h>

static int values[2000];
static volatile double quotient = 1;

static int compare(const void *first, const void *second)
{
    int a = *(const int *)first;
    int b = *(const int *)second;
    if (a < b)
        return -1;
    return a > b;
}

__attribute__((noipa)) static void divide(int times)
{
    for (int i = 0; i < times; i++)
        quotient = 3.0 / quotient;
}

__attribute__((noipa)) int step(int number, int length)
{
    for (int i = 0; i < length; i++)
        values[i] = (i + number) * 7919 % 1009;
    /* In runs so short that qsort allocates nothing. */
    for (int i = 0; i < length; i += 100)
        qsort(values + i, 100, sizeof(*values), compare);
    divide(length);
    return -5;
}

static int length_of(int number)
{
    return number == 7 ? 2000 : 100 + number % 3 * 100;
}

/* On arm64 callgrind takes each `b` for a call, and so cannot tell by itself where a step ends. */
__attribute__((noipa)) static void step_and_dump(int number, int length)
{
    CALLGRIND_ZERO_STATS;
    step(number, length);
    CALLGRIND_DUMP_STATS;
}

static volatile int busy;

static void *release_late(void *unused)
{
    usleep(300000);
    busy = 0;
    return unused;
}

/* Only the first time has it to wait. */
static void wait_twice(peakprof_region *region)
{
    pthread_t thread;
    busy = 1;
    pthread_create(&thread, NULL, release_late, NULL);
    for (volatile int i = 0; i < 2; i++) {
        peakprof_region_begin(region);
        while (busy) {
        }
        peakprof_region_end(region);
    }
    pthread_join(thread, NULL);
}

static void wait_with_pauses(peakprof_region *region)
{
    pthread_t thread;
    busy = 1;
    pthread_create(&thread, NULL, release_late, NULL);
    peakprof_region_begin(region);
    while (busy)
        __asm__ volatile("yield");
    peakprof_region_end(region);
    pthread_join(thread, NULL);
}

int main(int count, char **words)
{
    int mode = count > 1 ? words[1][0] : 0;
    if (mode == 'f')
        __asm__ volatile("msr fpcr, %0" : : "r"(1L << 24));
    peakprof_region *region = peakprof_region_get("marked");
    if (mode == 'w') {
        wait_twice(region);
        wait_with_pauses(peakprof_region_get("pausing"));
        return 0;
    }
    /* Its first dump keeps a few instructions of the calls that were open. */
    if (mode == 'd')
        step_and_dump(0, 100);
    for (int i = 0; i < 12; i++) {
        volatile int length = length_of(i);
        if (mode == 'd') {
            step_and_dump(i, length);
            continue;
        }
        peakprof_region_begin(region);
        step(i, length);
        peakprof_region_end(region);
        if (mode == 'f') {
            peakprof_region_begin(region);
            values[0] = fetestexcept(FE_INEXACT);
            peakprof_region_end(region);
        }
    }
    return 0;
}
