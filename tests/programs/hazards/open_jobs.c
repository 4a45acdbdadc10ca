/* SPDX-License-Identifier: MIT */
/* Twice 10,000 open jobs, which meet the same 128 hazards in each of their two visits. */
#include <peakprof.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

enum { JOBS = 10000 };

static void *volatile kept;

#define FOUR(call) call, call, call, call

static __attribute__((noinline)) void serve(void)
{
    FOUR(FOUR(FOUR(free(kept = malloc(8)))));
    __asm__ volatile("");
}

int main(void)
{
    static peakprof_job jobs[JOBS];
    peakprof_region *region = peakprof_region_get("request");
    for (int step = 0; step < 4 * JOBS; step++) {
        peakprof_job *job = &jobs[step % JOBS];
        volatile int is_first = step / JOBS % 2 == 0;
        if (is_first)
            *job = peakprof_job_begin(region);
        else
            peakprof_job_enter(*job);
        serve();
        if (is_first)
            peakprof_job_leave(*job);
        else
            peakprof_job_end(*job);
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld\n", usage.ru_maxrss);
}
