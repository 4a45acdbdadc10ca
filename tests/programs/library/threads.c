/* SPDX-License-Identifier: MIT */
/* Threads that are many, short, or never finish. */
#include <semaphore.h>

#include "common.h"

static pthread_barrier_t barrier;
static sem_t inside;
static pthread_key_t key;
static int stop;

static void *once(void *index)
{
    PEAKPROF_BEGIN("step");
    peakprof_tag_int("index", (long)index);
    if ((long)index == atol(arguments[3])) {
        /* Far above whatever a busy machine does to the others. */
        if (strcmp(peakprof_metric_name(), "ns") == 0)
            usleep(1000000);
        spend(1000000);
    }
    PEAKPROF_END("step");
    return NULL;
}

static int turn;

static void *await_turn(void *index)
{
    while (__atomic_load_n(&turn, __ATOMIC_SEQ_CST) != (long)index)
        usleep(1000);
    PEAKPROF_BEGIN("step");
    peakprof_tag_int("index", (long)index);
    PEAKPROF_END("step");
    if (arguments[2]) {
        char name[32];
        snprintf(name, sizeof(name), arguments[2], 20 - (long)index);
        peakprof_thread_register(name);
    }
    __atomic_fetch_sub(&turn, 1, __ATOMIC_SEQ_CST);
    return NULL;
}

/* The last thread to be created is the first to measure. */
static void reversed(void)
{
    pthread_t threads[12];
    turn = COUNT(threads);
    for (size_t i = 0; i < COUNT(threads); i++)
        threads[i] = spawn(await_turn, (long)i + 1);
    for (size_t i = 0; i < COUNT(threads); i++)
        join(threads[i]);
}

static void short_lived(void)
{
    for (long i = 0; i < atol(arguments[2]); i++)
        join(spawn(once, i));
}

static void *together(void *unused)
{
    PEAKPROF_BEGIN("step");
    pthread_barrier_wait(&barrier);
    PEAKPROF_END("step");
    for (int i = 0; i < 99; i++)
        iterate("step", 10);
    return unused;
}

static void run_at_once(void *(*body)(void *), unsigned count)
{
    pthread_t threads[256];
    CHECK(count <= COUNT(threads));
    pthread_barrier_init(&barrier, NULL, count);
    for (unsigned i = 0; i < count; i++)
        threads[i] = spawn(body, 0);
    for (unsigned i = 0; i < count; i++)
        join(threads[i]);
}

static void crowd(void)
{
    run_at_once(together, 256);
}

static void *stay_inside(void *name)
{
    iterate(name, 10);
    PEAKPROF_BEGIN(name);
    sem_post(&inside);
    /* Not pause(): ThreadSanitizer misses the locks of a thread that was cancelled in there. */
    for (;; sched_yield())
        pthread_testcancel();
    return NULL;
}

static void *keep_measuring(void *unused)
{
    iterate("busy", 10);
    sem_post(&inside);
    while (!IS_RAISED(stop))
        iterate("busy", 10);
    return unused;
}

static void unfinished(void)
{
    sem_init(&inside, 0, 0);
    pthread_t cancelled = spawn(stay_inside, (long)"cancelled");
    pthread_detach(spawn(stay_inside, (long)"stuck"));
    pthread_detach(spawn(keep_measuring, 0));
    for (int i = 0; i < 3; i++)
        sem_wait(&inside);
    pthread_cancel(cancelled);
    CHECK(join(cancelled) == PTHREAD_CANCELED);
}

static void *call_with_cancellation_pending(void *unused)
{
    pthread_cancel(pthread_self());
    for (int i = 0; i < 3; i++)
        iterate("step", 10);
    peakprof_resume();
    CHECK(peakprof_dump("dumped") == 0);
    peakprof_thread_unregister();
    RAISE_FLAG(stop);
    pthread_testcancel();
    return unused;
}

static void cancellation_pending(void)
{
    CHECK(join(spawn(call_with_cancellation_pending, 0)) == PTHREAD_CANCELED && stop);
}

static void measure_in_destructor(void *unused)
{
    (void)unused;
    iterate("step", 10);
}

static void *named(void *unused)
{
    pthread_setname_np(pthread_self(), "mixer");
    iterate("step", 10);
    pthread_key_create(&key, measure_in_destructor);
    pthread_setspecific(key, &key);
    return unused;
}

static void destructor(void)
{
    join(spawn(named, 0));
}

static void *climb(void *unused)
{
    for (int i = 0; i < 20000; i++) {
        PEAKPROF_BEGIN("step");
        peakprof_tag_int("i", i);
        spend(i / 16);
        PEAKPROF_END("step");
    }
    return unused;
}

static void meddle(void)
{
    peakprof_region *step = peakprof_region_get("step");
    pthread_t threads[] = {spawn(climb, 0), spawn(climb, 0)};
    for (unsigned i = 0; i < 30; i++) {
        peakprof_stats stats = {.size = sizeof(stats)};
        CHECK(peakprof_region_get_stats(step, &stats) == 0 && stats.count <= 40000);
        CHECK(peakprof_dump("dumped") == 0);
        peakprof_region_set_budget(step, peakprof_metric_name(), i);
        peakprof_on_peak(NULL, NULL);
        if (i % 3 == 0)
            peakprof_reset();
    }
    join(threads[0]);
    join(threads[1]);
    peakprof_reset();
    iterate("step", 10);
}

static void *race_to_start(void *unused)
{
    pthread_barrier_wait(&barrier);
    iterate("step", 10);
    return unused;
}

static void first_call(void)
{
    run_at_once(race_to_start, 8);
}

RUN_SCENARIOS(SCENARIO(short_lived), SCENARIO(crowd), SCENARIO(unfinished),
              SCENARIO(cancellation_pending), SCENARIO(destructor), SCENARIO(meddle),
              SCENARIO(first_call), SCENARIO(reversed))
