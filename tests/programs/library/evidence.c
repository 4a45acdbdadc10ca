/* SPDX-License-Identifier: MIT */
/* Iterations whose count or cause is easily mistaken. */
#include <sys/prctl.h>

#include "common.h"

static void *work_hard(void *unused)
{
    spend(1000000);
    return unused;
}

static void other_thread(void)
{
    for (int i = 0; i < 6; i++) {
        PEAKPROF_SCOPE("step");
        spend(i == 4 ? 50000 : 1000);
        if (i == 2)
            join(spawn(work_hard, 0));
    }
}

/* Its arguments: the short waits before and after a long one. Prints the time off the CPU. */
static void waits(void)
{
    struct timespec start;
    struct timespec end;
    iterate("step", 1);
    long long cpu = cpu_ns();
    clock_gettime(CLOCK_MONOTONIC, &start);
    PEAKPROF_BEGIN("step");
    for (long left = strtol(arguments[2], NULL, 10); left--;)
        usleep(50);
    usleep(300000);
    for (long left = strtol(arguments[3], NULL, 10); left--;)
        usleep(50);
    PEAKPROF_END("step");
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%lld\n", (end.tv_sec - start.tv_sec) * 1000000000LL + end.tv_nsec - start.tv_nsec -
                         (cpu_ns() - cpu));
}

static void events_off(void)
{
    iterate("step", 1);
    CHECK(prctl(PR_TASK_PERF_EVENTS_DISABLE, 0, 0, 0, 0) == 0);
    PEAKPROF_SCOPE("step");
    usleep(200000);
}

static void *measure_once(void *unused)
{
    iterate("other", 1);
    return unused;
}

static void *sleep_with_events_off(void *unused)
{
    PEAKPROF_BEGIN("before");
    usleep(200000);
    PEAKPROF_END("before");
    events_off();
    return unused;
}

/* Its argument: how many threads measure before it. */
static void events_off_on_late_thread(void)
{
    for (long left = strtol(arguments[2], NULL, 10); left--;)
        join(spawn(measure_once, 0));
    join(spawn(sleep_with_events_off, 0));
}

#ifdef __x86_64__
#include <ucontext.h>

static void answer_with_early_time(int number, siginfo_t *info, void *context)
{
    static greg_t ticks = 1000;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    (void)number;
    (void)info;
    registers[REG_RAX] = ticks += 1000;
    registers[REG_RDX] = 0;
    registers[REG_RIP] += ((const char *)registers[REG_RIP])[1] == 0x31 ? 2 : 3; /* or rdtscp */
}

static void clock_reset(void)
{
    struct sigaction action = {.sa_sigaction = answer_with_early_time, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, NULL);
    for (int i = 0; i < 3; i++)
        iterate("step", 100);
    PEAKPROF_BEGIN("step");
    CHECK(prctl(PR_SET_TSC, PR_TSC_SIGSEGV) == 0);
    PEAKPROF_END("step");
    iterate("step", 100);
    prctl(PR_SET_TSC, PR_TSC_ENABLE);
}
#else
#define clock_reset NULL
#endif

#ifdef WITH_SDE
/* Both grow by the argument, and once by ten times that. */
static void real_events(void)
{
    static double joules = 1000;
    static float watts = -64;
    papi_handle_t library = papi_sde_init("real");
    papi_sde_register_counter(library, "double", PAPI_SDE_RO | PAPI_SDE_INSTANT, PAPI_SDE_double,
                              &joules);
    papi_sde_register_counter(library, "migrations", PAPI_SDE_RO | PAPI_SDE_DELTA, PAPI_SDE_float,
                              &watts);
    for (int i = 0; i < 6; i++) {
        PEAKPROF_SCOPE("step");
        double step = strtod(arguments[2], NULL) * (i == 3 ? 10 : 1);
        joules += step;
        watts += (float)step;
    }
}
#else
#define real_events NULL
#endif

RUN_SCENARIOS(SCENARIO(other_thread), SCENARIO(waits), SCENARIO(events_off),
              SCENARIO(events_off_on_late_thread), SCENARIO(clock_reset), SCENARIO(real_events))
