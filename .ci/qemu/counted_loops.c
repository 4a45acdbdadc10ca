/* SPDX-License-Identifier: MIT */
/* arm64 only. Each thread runs loops of a known number of instructions, with one long one. */
#include <peakprof.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>

enum { THREADS = 3, ITERATIONS = 20 };

static pthread_barrier_t start;

__attribute__((noinline)) static void measure_loop(peakprof_region *region, long instructions)
{
    peakprof_tag_int("length", instructions);
    long turns = instructions / 2;
    peakprof_region_begin(region);
    __asm__ volatile("1: subs %0, %0, #1\n b.ne 1b" : "+r"(turns) : : "cc");
    peakprof_region_end(region);
}

__attribute__((noinline)) static void rare_path(peakprof_region *region, long instructions)
{
    peakprof_tag_string("path", "rare");
    measure_loop(region, instructions);
    peakprof_tag_string("path", "usual");
}

static void *worker(void *argument)
{
    long number = *(long *)argument;
    char name[32];
    snprintf(name, sizeof(name), "worker-%ld", number);
    peakprof_region *region = peakprof_region_get("loop");
    peakprof_thread_register(name);
    pthread_barrier_wait(&start);
    for (long i = 0; i < ITERATIONS; i++) {
        /* The long loops outlast a time slice, so other threads run in the middle of them. */
        if (i == 5 * number)
            rare_path(region, 20000000 * number);
        else
            measure_loop(region, 1000 * number + 100 * i);
        sched_yield();
    }
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    long numbers[THREADS];
    pthread_barrier_init(&start, NULL, THREADS);
    for (int i = 0; i < THREADS; i++) {
        numbers[i] = i + 1;
        pthread_create(&threads[i], NULL, worker, &numbers[i]);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
