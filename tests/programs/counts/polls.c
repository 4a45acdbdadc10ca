/* SPDX-License-Identifier: MIT */
/* Waits whose cost follows the scheduler, and long loops that only look like them. Each is a
 * region, beside a thread that ends the waits and keeps changing its own variables. */
#include <peakprof.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#define KEPT __attribute__((noinline)) void

enum { LONG = 1000000 };

struct state {
    volatile long passes;
    volatile char is_done;
    volatile char noise;
    volatile int level;
};

static struct state shared;
static volatile int asked, busy, never, lock, stop;
static volatile long spins;

static void *answer(void *unused)
{
    for (; !stop; usleep(1000)) {
        shared.noise++;
        shared.level++;
        if (asked)
            asked = busy = lock = 0, shared.is_done = 1;
    }
    return unused;
}

static KEPT delay(int length)
{
    for (volatile int i = 0; i < length; i++)
        continue;
}

static KEPT advance(volatile long *passes, volatile char *is_done, long most)
{
    *is_done = (char)(++*passes == most);
}

KEPT wait_counts(struct state *state)
{
    (void)state;
    for (asked = 1; busy;)
        spins++;
}

KEPT wait_through_pointer(struct state *state)
{
    long passes = 0;
    for (asked = 1; !state->is_done;)
        passes++;
    spins = passes;
}

KEPT wait_backs_off(struct state *state)
{
    asked = 1;
    for (int length = 1; !state->is_done; length += length < 64)
        for (int i = 0; i < length; i++)
            __builtin_ia32_pause();
}

KEPT wait_in_callee(struct state *state)
{
    (void)state;
    for (asked = 1; busy;)
        delay(1000);
}

KEPT wait_in_outer_loop(struct state *state)
{
    for (int i = 0; i < state->level % 2 + 2; i++)
        for (busy = 1, asked = 1; busy;)
            spins++;
}

KEPT wait_for_lock(struct state *state)
{
    for (asked = 1; __atomic_exchange_n(&lock, 1, __ATOMIC_ACQUIRE);)
        state->passes++;
}

static void *work(void *state)
{
    wait_counts(state);
    return NULL;
}

KEPT wait_in_worker(struct state *state)
{
    pthread_t worker;
    pthread_create(&worker, NULL, work, state);
    pthread_join(worker, NULL);
}

KEPT ends_while_paused(struct state *state)
{
    peakprof_pause();
    wait_counts(state);
    peakprof_resume();
}

KEPT wait_yields(struct state *state)
{
    do {
        spins++;
        sched_yield();
        asked = 1;
    } while (!state->is_done);
}

KEPT wait_sleeps(struct state *state)
{
    for (unsigned length = 1; !state->is_done; length += length < 200) {
        usleep(length);
        asked = 1;
    }
}

KEPT ends_by_count(struct state *state)
{
    for (long i = 0; i < LONG && state->level >= 0; i++)
        spins++;
}

KEPT ends_by_callee(struct state *state)
{
    while (!state->is_done)
        advance(&state->passes, &state->is_done, LONG);
}

KEPT ends_after_sleeps(struct state *state)
{
    for (; !state->is_done; usleep(100))
        advance(&state->passes, &state->is_done, 3);
    for (spins = 0; spins < 3; spins++)
        usleep(100);
}

KEPT ends_at_once(struct state *state)
{
    (void)state;
    for (long i = 0; i < LONG; i++)
        while (never)
            spins++;
}

/* Its caller polls, but around the region. */
KEPT ends_inside_a_poll(struct state *state)
{
    (void)state;
    asked = 1;
    delay(LONG);
}

#define MEASURE(function) measure(#function, function)
static void measure(const char *name, void (*function)(struct state *))
{
    peakprof_region *region = peakprof_region_get(name);
    for (int i = 0; i < 3; i++) {
        while (asked)
            usleep(1000);
        shared.passes = 0;
        shared.is_done = 0;
        busy = lock = 1;
        do {
            peakprof_region_begin(region);
            function(&shared);
            peakprof_region_end(region);
        } while (function == ends_inside_a_poll && busy);
    }
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, answer, NULL);
    MEASURE(wait_counts);
    MEASURE(wait_through_pointer);
    MEASURE(wait_backs_off);
    MEASURE(wait_in_callee);
    MEASURE(wait_in_outer_loop);
    MEASURE(wait_for_lock);
    MEASURE(wait_in_worker);
    MEASURE(ends_while_paused);
    MEASURE(wait_yields);
    MEASURE(wait_sleeps);
    MEASURE(ends_by_count);
    MEASURE(ends_by_callee);
    MEASURE(ends_at_once);
    MEASURE(ends_inside_a_poll);
    /* Sleeping in a loop while a thread works is doubted anyway. */
    stop = 1;
    pthread_join(thread, NULL);
    asked = 0;
    MEASURE(ends_after_sleeps);
    return 0;
}
