/* SPDX-License-Identifier: MIT */
/* Hosts that load and unload code. With -DPEAKPROF_DISABLE, only its plug-ins have the library. */
#include <dlfcn.h>
#include <semaphore.h>

#include "common.h"

static int stop;
static sem_t called;
static sem_t unloaded;

static void *load_and_call(const char *path, long amount)
{
    void *plugin = dlopen(path, RTLD_NOW);
    CHECK(plugin);
    ((void (*)(long))dlsym(plugin, "enter"))(amount);
    return plugin;
}

static void *churn(void *unused)
{
    do {
        PEAKPROF_BEGIN("loader");
        void *volatile block = malloc(100000);
        dlclose(load_and_call(arguments[2], 10));
        free(block);
        PEAKPROF_END("loader");
    } while (!IS_RAISED(stop));
    return unused;
}

static NAMED void climb(int depth, int amount)
{
    if (depth)
        climb(depth - 1, amount);
    else
        iterate("step", amount);
    KEEP_FRAME();
}

/* The reset makes each iteration a peak, and the paths are too many to be remembered. */
static void peaks_beside_churn(void)
{
    pthread_t thread = spawn(churn, 0);
    for (int i = 0; i < 1000; i++) {
        peakprof_reset();
        climb(i % 100, atoi(arguments[3]));
    }
    RAISE_FLAG(stop);
    join(thread);
}

static void in_turn(void)
{
    for (char **path = arguments + 2; *path; path++)
        dlclose(load_and_call(*path, 10));
}

static void inside_region(void)
{
    PEAKPROF_BEGIN("step");
    dlclose(load_and_call(arguments[2], 100000000));
    PEAKPROF_END("step");
}

static NAMED void called_back(void)
{
    spend(50000000);
    KEEP_FRAME();
}

static NAMED void sampled_in_turn(void)
{
    for (char **path = arguments + 2; *path; path++) {
        void *plugin = dlopen(*path, RTLD_NOW);
        CHECK(plugin);
        void (*padded)(void (*)(void)) = (void (*)(void (*)(void)))dlsym(plugin, "padded");
        printf("%p\n", (void *)padded);
        PEAKPROF_BEGIN("step");
        padded(called_back);
        PEAKPROF_END("step");
        dlclose(plugin);
    }
}

static void *outlive(void *plugin)
{
    ((void (*)(long))dlsym(plugin, "enter"))(10);
    sem_post(&called);
    sem_wait(&unloaded);
    return NULL;
}

/* A thread's exit, a fork and a timer's signal must not run code that is gone. */
static void unload_library(void)
{
    sem_init(&called, 0, 0);
    sem_init(&unloaded, 0, 0);
    void *plugin = load_and_call(arguments[2], 10);
    pthread_t thread = spawn(outlive, (long)plugin);
    sem_wait(&called);
    dlclose(plugin);
    sem_post(&unloaded);
    join(thread);
    spend(20000000);
    if (fork() == 0)
        _exit(0);
}

static void *make_first_call(void *unused)
{
    sem_wait(&called);
    iterate("thread", 10);
    return unused;
}

void while_loading(void)
{
    sem_post(&called);
    usleep(50000);
    iterate("constructor", 10);
}

static void start_beside_constructor(void)
{
    sem_init(&called, 0, 0);
    pthread_t thread = spawn(make_first_call, 0);
    load_and_call(arguments[2], 10);
    join(thread);
}

RUN_SCENARIOS(SCENARIO(peaks_beside_churn), SCENARIO(in_turn), SCENARIO(inside_region),
              SCENARIO(sampled_in_turn), SCENARIO(unload_library),
              SCENARIO(start_beside_constructor))
