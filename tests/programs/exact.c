/* SPDX-License-Identifier: MIT */
/* Regions whose costs are known to the instruction. */
#include <peakprof.h>
#include <pthread.h>

#include "hand_counted.h"

#define MEASURE(name, work)                                                                        \
    do {                                                                                           \
        peakprof_region *region = peakprof_region_get(name);                                       \
        for (int i = 0; i < 3; i++) {                                                              \
            peakprof_region_begin(region);                                                         \
            work;                                                                                  \
            peakprof_region_end(region);                                                           \
        }                                                                                          \
    } while (0)

static volatile int rival_stops;

static void *rival(void *unused)
{
    while (!rival_stops)
        MEASURE("rival", LOOP(7000));
    return unused;
}

static void run_callback(const peakprof_peak *peak, void *context)
{
    (void)peak, (void)context;
    LOOP(5000);
}

int main(void)
{
    MEASURE("empty", (void)0);
    for (int i = 0; i < 3; i++) {
        PEAKPROF_BEGIN("empty macro");
        PEAKPROF_END("empty macro");
        PEAKPROF_SCOPE("empty scope");
    }
    MEASURE("loop 1000", LOOP(1000));
    MEASURE("loop 123456", LOOP(123456));

    peakprof_region *inner = peakprof_region_get("inner");
    peakprof_on_peak(run_callback, NULL);
    MEASURE("outer", peakprof_region_begin(inner); LOOP(1000); peakprof_region_end(inner));
    peakprof_on_peak(NULL, NULL);
    MEASURE("tagged", peakprof_tag_string("key", "value"); LOOP(1000));
    MEASURE("paused", LOOP(1000); peakprof_pause(); peakprof_pause(); LOOP(3000); peakprof_resume();
            LOOP(3000); peakprof_resume());

    pthread_t thread;
    pthread_create(&thread, NULL, rival, NULL);
    MEASURE("beside a rival", LOOP(5000000));
    rival_stops = 1;
    pthread_join(thread, NULL);
    return 0;
}
