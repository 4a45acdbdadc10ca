/* SPDX-License-Identifier: MIT */
/* Samples first meet the plug-in while another thread holds the library's lock. */
#include <dlfcn.h>
#include <semaphore.h>

#include "common.h"

static sem_t held;
static sem_t released;
static __thread int lingers;
static int (*real_unlock)(pthread_mutex_t *);

int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    if (lingers) {
        lingers = 0;
        sem_post(&held);
        sem_wait(&released);
    }
    if (!real_unlock)
        real_unlock = (int (*)(pthread_mutex_t *))dlsym(RTLD_NEXT, "pthread_mutex_unlock");
    return real_unlock(mutex);
}

static void *hold(void *unused)
{
    lingers = 1;
    peakprof_on_peak(NULL, NULL);
    return unused;
}

static NAMED void called_back(void)
{
    spend(50000000);
    KEEP_FRAME();
}

static NAMED void step(void)
{
    void (*padded)(void (*)(void)) =
        (void (*)(void (*)(void)))dlsym(dlopen(arguments[2], RTLD_NOW), "padded");
    peakprof_region *region = peakprof_region_get("step");
    peakprof_thread_register(NULL);
    sem_init(&held, 0, 0);
    sem_init(&released, 0, 0);
    pthread_t thread = spawn(hold, 0);
    sem_wait(&held);
    peakprof_region_begin(region);
    padded(called_back);
    sem_post(&released);
    join(thread);
    padded(called_back);
    peakprof_region_end(region);
    KEEP_FRAME();
}

RUN_SCENARIOS(SCENARIO(step))
