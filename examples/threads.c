/* SPDX-License-Identifier: MIT */
/* Two named threads in one region, with a budget, a nested region, a pause and the figures read
 * back at the end. */
#include <inttypes.h>
#include <peakprof.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CYCLES = 500, MAX_READINGS = 4096 };

struct sensor {
    const char *name;
    int burst_cycle;
    int readings[MAX_READINGS];
};

static int ascending(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static void take_median(int *readings, size_t count)
{
    PEAKPROF_SCOPE("median");
    qsort(readings, count, sizeof(*readings), ascending);
}

static void *run_sensor(void *argument)
{
    struct sensor *sensor = argument;
    peakprof_region *cycle = peakprof_region_get("cycle");
    peakprof_thread_register(sensor->name);
    for (int i = 0; i < CYCLES; i++) {
        size_t count = i == sensor->burst_cycle ? MAX_READINGS : 128;
        peakprof_region_begin(cycle);
        peakprof_tag_int("readings", (int64_t)count);
        peakprof_pause(); /* waiting for the device is not our work */
        usleep(100);
        peakprof_resume();
        for (size_t k = 0; k < count; k++)
            sensor->readings[k] = (int)(k * 7919 % 1009);
        take_median(sensor->readings, count);
        peakprof_region_end(cycle);
    }
    return NULL;
}

int main(void)
{
    static struct sensor sensors[] = {{.name = "lidar", .burst_cycle = 137},
                                      {.name = "radar", .burst_cycle = -1}};
    peakprof_region *cycle = peakprof_region_get("cycle");
    /* The gate stops at a budget in a metric that the run does not measure. */
    if (strcmp(peakprof_backend_name(), "valgrind") == 0)
        peakprof_region_set_budget(cycle, "instructions", 500000);
    else
        peakprof_region_set_budget(cycle, "ns", 100000);

    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, run_sensor, &sensors[i]);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);

    peakprof_stats stats = {.size = sizeof(stats)};
    if (peakprof_region_get_stats(cycle, &stats) == 0)
        printf("worst of %" PRIu64 " cycles: %" PRIu64 " %s\n", stats.count, stats.max,
               peakprof_metric_name());
    return 0;
}
