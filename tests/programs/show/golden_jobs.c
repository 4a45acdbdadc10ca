/* SPDX-License-Identifier: MIT */
/* What golden.c lacks. Six jobs have two visits each. In its second, job 4 joins a worker, and then
 * waits for a mutex that another thread holds for 100 ms. */
#include <semaphore.h>

#include "../library/common.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static sem_t held;
static void *volatile kept;

static NAMED void *hold(void *unused)
{
    pthread_setname_np(pthread_self(), "holder");
    pthread_mutex_lock(&mutex);
    sem_post(&held);
    usleep(100000);
    pthread_mutex_unlock(&mutex);
    return unused;
}

static NAMED void *compute(void *unused)
{
    spend(100000);
    return unused;
}

static NAMED void store(void)
{
    PEAKPROF_SCOPE("store");
    join(spawn(compute, 0));
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
}

static NAMED void reply(long id)
{
    free(kept = malloc(64));
    if (id == 4)
        store();
    KEEP_FRAME();
}

int main(void)
{
    peakprof_region *region = peakprof_region_get("request");
    sem_init(&held, 0, 0);
    for (long id = 0; id < 6; id++) {
        pthread_t holder = 0;
        peakprof_job job = peakprof_job_begin(region);
        peakprof_tag_int("id", id);
        peakprof_job_leave(job);
        usleep(10000);
        if (id == 4) {
            holder = spawn(hold, 0);
            sem_wait(&held);
        }
        peakprof_job_enter(job);
        reply(id);
        peakprof_job_end(job);
        if (id == 4)
            join(holder);
    }
}
