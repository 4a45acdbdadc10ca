/* SPDX-License-Identifier: MIT */
/* Hosts with signal handlers and timed waits of their own. */
#include <poll.h>
#include <sys/time.h>

#include "common.h"

static volatile sig_atomic_t handled;

static NAMED void measure_in_handler(int number)
{
    (void)number;
    iterate("handler", 10);
    handled++;
}

static void raised(void)
{
    signal(SIGUSR1, measure_in_handler);
    peakprof_region_get("handler");
    peakprof_thread_register(NULL);
    PEAKPROF_BEGIN("step");
    raise(SIGUSR1);
    PEAKPROF_END("step");
}

/* Most signals land inside a call to the library. */
static void storm(void)
{
    long steps = 0;
    iterate("handler", 10);
    iterate("step", 0);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = measure_in_handler}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    for (; handled < 200; steps++)
        iterate("step", 0);
    signal(SIGALRM, SIG_IGN);
    printf("%ld %d\n", steps + 1, handled + 1);
}

static void count_signal(int number)
{
    (void)number;
    handled++;
}

static void waits(void)
{
    for (char **number = arguments + 2; *number; number++)
        signal(atoi(*number), count_signal);
    for (int i = 0; i < 500; i++) {
        PEAKPROF_BEGIN("step");
        spend(300000);
        CHECK(nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL) == 0);
        CHECK(ppoll(NULL, 0, &(struct timespec){.tv_nsec = 100000}, NULL) == 0);
        PEAKPROF_END("step");
    }
    CHECK(handled == 0);
    for (char **number = arguments + 2; *number; number++)
        CHECK(signal(atoi(*number), SIG_DFL) == count_signal);
}

RUN_SCENARIOS(SCENARIO(raised), SCENARIO(storm), SCENARIO(waits))
