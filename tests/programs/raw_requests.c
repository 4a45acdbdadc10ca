/* SPDX-License-Identifier: MIT */
/* Speaks cputil's and callgrind's protocols by their numbers, with nothing of peakprof's. */
#include <pthread.h>
#include <stdio.h>
#include <valgrind/callgrind.h>

#include "hand_counted.h"

#define REQUEST(code) VALGRIND_DO_CLIENT_REQUEST_EXPR(0, code, 0, 0, 0, 0, 0)
#define GET_TOTAL() REQUEST(VG_USERREQ__STOP_INSTRUMENTATION + 1)

enum { REGISTER = 0x43550001, CLEAR, GET, DIVISOR, THREADS = 40 };

SEPARATE unsigned long divide(long turns)
{
    double value = 1;
    REQUEST(CLEAR);
    __asm__ volatile("1: divsd %2, %0; dec %1; jnz 1b"
                     : "+x"(value), "+r"(turns)
                     : "x"(1.0001)
                     : "cc");
    return REQUEST(GET);
}

static void *divide_on_thread(void *result)
{
    unsigned long *counts = result;
    counts[0] = divide(1000);
    REQUEST(REGISTER);
    counts[1] = divide(200000);
    return NULL;
}

static void use_cputil(void)
{
    REQUEST(REGISTER);
    printf("divisor %lu\n", REQUEST(DIVISOR));
    printf("thousand %lu\n", divide(1000));
    printf("two_thousand %lu\n", divide(2000));
    printf("many %lu\n", divide(200000));
}

static void use_cputil_on_threads(void)
{
    pthread_t threads[THREADS];
    unsigned long counts[THREADS][2];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, divide_on_thread, counts[i]);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        printf("unregistered_%d %lu\nthread_%d %lu\n", i, counts[i][0], i, counts[i][1]);
    }
}

#define WORK(name, turns)                                                                          \
    SEPARATE void name(void)                                                                       \
    {                                                                                              \
        LOOP(turns);                                                                               \
    }
WORK(from_the_start, 4000)
WORK(zeroed, 3000)
WORK(dumped, 2000)
WORK(not_collected, 1500)
WORK(not_instrumented, 1200)
WORK(restarted, 1100)

static void *collect_elsewhere(void *total)
{
    unsigned long before = GET_TOTAL();
    LOOP(1000);
    *(unsigned long *)total = GET_TOTAL() - before;
    return NULL;
}

SEPARATE void stop_and_start(void)
{
    CALLGRIND_STOP_INSTRUMENTATION;
    not_instrumented();
    CALLGRIND_START_INSTRUMENTATION;
}

static void use_callgrind(void)
{
    from_the_start();
    CALLGRIND_DUMP_STATS_AT("start");
    zeroed();
    CALLGRIND_ZERO_STATS;
    dumped();
    CALLGRIND_TOGGLE_COLLECT;
    not_collected();
    pthread_t thread;
    unsigned long elsewhere = 0;
    pthread_create(&thread, NULL, collect_elsewhere, &elsewhere);
    pthread_join(thread, NULL);
    CALLGRIND_TOGGLE_COLLECT;
    CALLGRIND_DUMP_STATS_AT("toggled");
    for (int i = 0; i < 2; i++) {
        stop_and_start();
        restarted();
        CALLGRIND_DUMP_STATS_AT("restarted");
    }
    unsigned long first = GET_TOTAL();
    LOOP(1000);
    unsigned long second = GET_TOTAL();
    LOOP(6000);
    unsigned long third = GET_TOTAL();
    printf("thousand %lu\nsix_thousand %lu\nelsewhere %lu\n", second - first, third - second,
           elsewhere);
}

int main(int count, char **arguments)
{
    (void)arguments;
    (count > 1 ? use_cputil : use_callgrind)();
    if (count == 2)
        use_cputil_on_threads();
    return 0;
}
