/* SPDX-License-Identifier: MIT */
/* Slow iterations with known causes. */
#include <sched.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "common.h"

enum { TRIALS = 20, MS = 1000000 };

static sem_t start_rival;
static int rival_is_done;

static long long clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static NAMED void burn(long long ns)
{
    for (long long end = cpu_ns() + ns; cpu_ns() < end;)
        for (int i = 0; i < 100000; i++)
            __asm__ volatile("");
}

static void work(void)
{
    burn(MS / 2);
}

static void sleep_a_while(void)
{
    usleep(5000);
}

static void *rival(void *unused)
{
    for (;;) {
        sem_wait(&start_rival);
        burn(2 * MS);
        RAISE_FLAG(rival_is_done);
    }
    return unused;
}

static void give_way(void)
{
    __atomic_store_n(&rival_is_done, 0, __ATOMIC_SEQ_CST);
    sem_post(&start_rival);
    while (!IS_RAISED(rival_is_done))
        sched_yield();
}

static void touch_fresh_pages(void)
{
    enum { SIZE = 1 << 20 };
    volatile char *pages =
        mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t at = 0; at < SIZE; at += 4096)
        pages[at] = 1;
}

/* Prints the region of each trial. On a busy machine a spike may truly have a second cause; such a
 * try, found from the thread's own CPU time, is made again. */
static void plant(const char *cause, void (*spike)(void), int sleeps)
{
    for (int attempt = 0, trials = 0; trials < TRIALS; attempt++) {
        char name[32];
        snprintf(name, sizeof(name), "%s %d", cause, attempt);
        for (int i = 0; i < 20; i++)
            iterate(name, 1000);
        struct rusage before;
        struct rusage after;
        getrusage(RUSAGE_THREAD, &before);
        long long away = clock_ns() - cpu_ns();
        PEAKPROF_BEGIN(name);
        peakprof_tag_int("planted", 1);
        spike();
        PEAKPROF_END(name);
        getrusage(RUSAGE_THREAD, &after);
        away = clock_ns() - cpu_ns() - away;
        if (spike == give_way ||
            (after.ru_nivcsw == before.ru_nivcsw && (sleeps || away < MS / 20))) {
            puts(name);
            trials++;
        }
    }
}

static void causes(void)
{
    cpu_set_t core;
    CPU_ZERO(&core);
    CPU_SET(sched_getcpu(), &core);
    CHECK(sched_setaffinity(0, sizeof(core), &core) == 0 && geteuid() != 0);
    sem_init(&start_rival, 0, 0);
    pthread_detach(spawn(rival, 0));
    plant("work", work, 0);
    plant("blocked", sleep_a_while, 1);
    plant("preempted", give_way, 0);
    plant("page_faults", touch_fresh_pages, 0);
}

/* Sleeps, and then works until the sleep is the given percentage of the iteration. */
static void partly_asleep(void)
{
    for (int i = 0; i < 20; i++)
        iterate("step", 1000);
    PEAKPROF_BEGIN("step");
    long long start = clock_ns();
    usleep(100000);
    long long end = start + (clock_ns() - start) * 100 / atol(arguments[2]);
    while (clock_ns() < end)
        burn(MS / 10);
    PEAKPROF_END("step");
}

static NAMED void heavy(void)
{
    burn(50 * MS);
    KEEP_FRAME();
}

static NAMED void light(void)
{
    burn(MS / 2);
    KEEP_FRAME();
}

static NAMED void sampled(void)
{
    for (int i = 0; i < 10; i++) {
        PEAKPROF_BEGIN("step");
        light();
        if (i == 6)
            heavy();
        PEAKPROF_END("step");
    }
}

RUN_SCENARIOS(SCENARIO(causes), SCENARIO(partly_asleep), SCENARIO(sampled))
