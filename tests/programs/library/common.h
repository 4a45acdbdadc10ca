/* SPDX-License-Identifier: MIT */
/* Work that costs something on every backend: under PAPI, exactly its amount. */
#ifndef COMMON_H
#define COMMON_H

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <peakprof.h>

#define CHECK(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define KEEP_FRAME() __asm__ volatile("")
#define NAMED __attribute__((noinline, used))

static inline void fail(const char *condition, int line)
{
    fprintf(stderr, "line %d: %s failed (errno %d)\n", line, condition, errno);
    _exit(99);
}

static __thread long long spent;

static inline void spend(long long amount)
{
    spent += amount;
    for (long long i = 0; i < amount; i++)
        __asm__ volatile("");
}

static inline long long cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static inline void iterate(const char *name, long long amount)
{
    PEAKPROF_BEGIN(name);
    spend(amount);
    PEAKPROF_END(name);
}

static inline pthread_t spawn(void *(*body)(void *), long argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, body, (void *)argument) == 0);
    return thread;
}

static inline void *join(pthread_t thread)
{
    void *result;
    CHECK(pthread_join(thread, &result) == 0);
    return result;
}

#define RAISE_FLAG(flag) __atomic_store_n(&(flag), 1, __ATOMIC_SEQ_CST)
#define IS_RAISED(flag) __atomic_load_n(&(flag), __ATOMIC_SEQ_CST)

struct scenario {
    const char *name;
    void (*run)(void);
};

#define SCENARIO(name)                                                                             \
    {                                                                                              \
#name, name                                                                                \
    }
/* A main that runs the scenario named by its first argument. */
#define RUN_SCENARIOS(...)                                                                         \
    int main(int count, char **words)                                                              \
    {                                                                                              \
        static const struct scenario scenarios[] = {__VA_ARGS__};                                  \
        arguments = words;                                                                         \
        for (size_t i = 0; count > 1 && i < COUNT(scenarios); i++)                                 \
            if (strcmp(words[1], scenarios[i].name) == 0)                                          \
                return scenarios[i].run(), 0;                                                      \
        return 98;                                                                                 \
    }
static char **arguments __attribute__((unused));

#ifdef WITH_SDE
#include <sde_lib.h>

static long long read_spent(void *factor)
{
    return spent * (long)factor;
}

__attribute__((constructor(101))) static void define_events(void)
{
    papi_handle_t library = papi_sde_init("test");
    papi_sde_register_counter_cb(library, "cost", PAPI_SDE_RO | PAPI_SDE_DELTA, PAPI_SDE_long_long,
                                 read_spent, (void *)1);
    papi_sde_register_counter_cb(library, "triple", PAPI_SDE_RO | PAPI_SDE_DELTA,
                                 PAPI_SDE_long_long, read_spent, (void *)3);
}
#endif

#endif
