/* SPDX-License-Identifier: MIT */
/* arm64 only. Six steps of two million instructions. In the middle of step 2:
 *   move     the thread goes from core 0 to core 1
 *   evict    pinned events of the whole core take every counter for a while; needs root
 *   close    nothing, but before step 1 all descriptors are closed, so that any read() fails
 *   alone    nothing */
#include <linux/perf_event.h>
#include <peakprof.h>
#include <sched.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MORE_THAN_ALL_COUNTERS = 8 };

static void run_a_million(void)
{
    long turns = 500000;
    __asm__ volatile("1: subs %0, %0, #1\n b.ne 1b" : "+r"(turns) : : "cc");
}

static void move_to(int core)
{
    unsigned long mask = 1UL << core;
    syscall(SYS_sched_setaffinity, 0, sizeof(mask), &mask);
}

static void evict(void)
{
    struct perf_event_attr event = {.size = sizeof(event), .pinned = 1};
    int rivals[MORE_THAN_ALL_COUNTERS];
    for (int i = 0; i < MORE_THAN_ALL_COUNTERS; i++)
        rivals[i] = (int)syscall(SYS_perf_event_open, &event, -1, 0, -1, 0);
    run_a_million();
    for (int i = 0; i < MORE_THAN_ALL_COUNTERS; i++)
        close(rivals[i]);
    /* The kernel gives the counters back at a switch. */
    usleep(1000);
}

int main(int count, char **words)
{
    const char *what = count > 1 ? words[1] : "";
    int moves = strcmp(what, "move") == 0;
    int evicts = strcmp(what, "evict") == 0;
    move_to(0);
    peakprof_region *region = peakprof_region_get("step");
    for (int i = 0; i < 6; i++) {
        if (i == 1 && strcmp(what, "close") == 0)
            closefrom(3);
        peakprof_region_begin(region);
        run_a_million();
        if (i == 2 && moves)
            move_to(1);
        if (i == 2 && evicts)
            evict();
        else
            run_a_million();
        peakprof_region_end(region);
        if (i == 4)
            move_to(0);
    }
    return 0;
}
