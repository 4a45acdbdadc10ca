/* SPDX-License-Identifier: MIT */
/* Hosts that do what a guest library must survive. */
#include <dlfcn.h>
#include <link.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "common.h"
#include "seccomp.h"

static void *one_step(void *unused)
{
    iterate("step", 1000);
    return unused;
}

static int run_thread_under_loader_lock(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)info, (void)size, (void)unused;
    join(spawn(one_step, 0));
    return 1;
}

static void loader_lock_held(void)
{
    iterate("step", 1000);
    dl_iterate_phdr(run_thread_under_loader_lock, NULL);
}

static void kill_for(unsigned call)
{
    CHECK(filter_calls(call, SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_ALLOW) == 0);
}

static void filter_from_the_start(void)
{
    kill_for(SYS_perf_event_open);
    iterate("step", 1000);
    CHECK(wait(NULL) < 0);
}

static void filter_against_children_too(void)
{
    kill_for(SYS_clone);
    kill_for(SYS_clone3);
    kill_for(SYS_perf_event_open);
    kill_for(SYS_prctl);
    iterate("step", 1000);
}

static void filter_added_later(void)
{
    iterate("step", 1000);
    kill_for(SYS_perf_event_open);
    join(spawn(one_step, 0));
}

static void harmless_filter(void)
{
    kill_for(SYS_reboot);
    iterate("step", 1000);
}

static long locked_kb(void)
{
    char line[256];
    long kb = -1;
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof(line), status))
        if (strncmp(line, "VmLck:", 6) == 0)
            kb = strtol(line + 6, NULL, 10);
    fclose(status);
    return kb;
}

static void memory_locked(void)
{
    CHECK(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){1 << 20, 1 << 20}) == 0);
    CHECK(geteuid() != 0 || setuid(65534) == 0);
    locked_kb();
    CHECK(mlockall(MCL_FUTURE) == 0);
    for (int i = 0; i < 200; i++) {
        char name[16];
        snprintf(name, sizeof(name), "r%d", i);
        iterate(name, 10);
        peakprof_stats stats = {.size = sizeof(stats)};
        CHECK(peakprof_region_get_stats(peakprof_region_get(name), &stats) == 0 &&
              stats.count == 1);
    }
    printf("%ld\n", locked_kb());
}

NAMED static void busy(const char *name, long long ns)
{
    PEAKPROF_BEGIN(name);
    for (long long end = cpu_ns() + ns; cpu_ns() < end;)
        spend(100000);
    PEAKPROF_END(name);
}

static void handlers_reset(void)
{
    signal(SIGURG, SIG_IGN);
    busy("before", 20000000);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    busy("during", 20000000);
    busy("after", 20000000);
}

static volatile sig_atomic_t signals_seen;

static void count_signal(int number)
{
    (void)number;
    signals_seen++;
}

static void signal_taken(void)
{
    busy("before", 20000000);
    signal(SIGURG, count_signal);
    busy("during", 20000000);
    signals_seen = 0;
    busy("after", 20000000);
    CHECK(signals_seen == 0);
}

static void unblock_all(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_UNBLOCK, &all, NULL);
}

static void exec_with_signals_blocked(void)
{
    sigset_t all;
    sigfillset(&all);
    signal(SIGURG, SIG_IGN);
    busy("before", 1000000);
    sigprocmask(SIG_BLOCK, &all, NULL);
    busy("during", 20000000);
    execl(arguments[0], arguments[0], "unblock_all", (char *)NULL);
    CHECK(0);
}

static void plugin_shuts_papi_down(void)
{
    iterate("step", 7);
    void *papi = dlopen(arguments[2], RTLD_NOW | RTLD_GLOBAL);
    CHECK(papi);
    ((int (*)(int))dlsym(papi, "PAPI_library_init"))((int)strtol(arguments[3], NULL, 10));
    ((void (*)(void))dlsym(papi, "PAPI_shutdown"))();
    iterate("step", 9);
    join(spawn(one_step, 0));
}

static void child_without_handlers(pid_t child)
{
    if (child == 0) {
        if (arguments[2])
            join(spawn(one_step, 0));
        else
            iterate("step", 1000);
        iterate("step", 1000);
        PEAKPROF_END("open");
        exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    PEAKPROF_END("open");
    iterate("step", 1000);
}

static void raw_fork(void)
{
    iterate("step", 1000);
    PEAKPROF_BEGIN("open");
    child_without_handlers((pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0));
}

static sigjmp_buf watchdog;

static void jump_out(int number)
{
    (void)number;
    siglongjmp(watchdog, 1); /* NOLINT(bugprone-signal-handler,cert-sig30-c): as watchdogs do */
}

NAMED static void step_from_a_deep_frame(void)
{
    volatile char room[20000];
    room[0] = 0;
    iterate("later", 10 + room[0]);
}

/* Nested iterations that grow dearer and have tags keep the library in each of its paths. */
static void jumps_out_of_handlers(void)
{
    static volatile int jumps;
    static volatile long amount;
    iterate("outer", 1);
    iterate("inner", 1);
    signal(SIGALRM, jump_out);
    if (sigsetjmp(watchdog, 1))
        step_from_a_deep_frame();
    if (jumps++ == 300)
        return;
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 100 + jumps}}, NULL);
    for (;;) {
        PEAKPROF_BEGIN("outer");
        peakprof_tag_string("word", amount % 2 ? "short" : "somewhat longer");
        PEAKPROF_BEGIN("inner");
        spent += ++amount;
        PEAKPROF_END("inner");
        PEAKPROF_END("outer");
        if (amount % 16 == 0)
            peakprof_reset();
    }
}

static void jumps_then_steps(void)
{
    jumps_out_of_handlers();
    peakprof_reset();
    for (int i = 0; i < 100; i++) {
        step_from_a_deep_frame();
        iterate("inner", 1 + i);
    }
}

RUN_SCENARIOS(SCENARIO(loader_lock_held), SCENARIO(filter_from_the_start),
              SCENARIO(filter_against_children_too), SCENARIO(filter_added_later),
              SCENARIO(harmless_filter), SCENARIO(memory_locked), SCENARIO(handlers_reset),
              SCENARIO(signal_taken), SCENARIO(unblock_all), SCENARIO(exec_with_signals_blocked),
              SCENARIO(plugin_shuts_papi_down), SCENARIO(raw_fork), SCENARIO(jumps_then_steps))
