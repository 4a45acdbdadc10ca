/* SPDX-License-Identifier: MIT */
/* stress SEED MILLISECONDS [PLUGIN]: threads, signals, exceptions, forks and a plug-in at once.
 * Prints how many iterations of "work" the parent made. */
#include <atomic>
#include <dlfcn.h>
#include <link.h>
#include <random>
#include <stdexcept>
#include <sys/time.h>
#include <sys/wait.h>

#include "common.h"

static std::atomic<bool> stopping;
static std::atomic<long> made;
static const char *plugin;

NAMED static void descend(unsigned depth, bool throws)
{
    if (depth)
        descend(depth - 1, throws);
    else if (throws)
        throw std::runtime_error("thrown");
    else
        spend(20000);
    KEEP_FRAME();
}

static void work(unsigned depth, bool throws)
{
    try {
        PEAKPROF_SCOPE("work");
        peakprof_tag_int("depth", depth);
        made++;
        descend(depth, throws);
    } catch (const std::runtime_error &) {
    }
}

static void on_alarm(int)
{
    iterate("handler", 100);
}

static int work_under_loader_lock(dl_phdr_info *, size_t, void *)
{
    work(3, false);
    return 1;
}

static void *short_life(void *unused)
{
    work(2, true);
    return unused;
}

static void load_plugin()
{
    PEAKPROF_SCOPE("load");
    void *handle = dlopen(plugin, RTLD_NOW);
    CHECK(handle && dlclose(handle) == 0);
}

static void fork_and_work()
{
    pid_t child = fork();
    if (child == 0) {
        iterate("child", 100000);
        _exit(0);
    }
    int status = 0;
    while (waitpid(child, &status, 0) < 0)
        CHECK(errno == EINTR);
    CHECK(status == 0);
}

static void *mix(void *seed)
{
    std::minstd_rand random((unsigned long)seed);
    while (!stopping) {
        unsigned choice = random() % 400;
        if (choice == 0)
            fork_and_work();
        else if (choice < 5 && plugin)
            load_plugin();
        else if (choice < 8)
            join(spawn(short_life, 0));
        else if (choice < 20)
            dl_iterate_phdr(work_under_loader_lock, nullptr);
        else
            work(random() % 40, choice % 3 == 0);
    }
    return nullptr;
}

int main(int count, char **words)
{
    CHECK(count > 2);
    plugin = words[3];
    peakprof_region_get("work");
    struct sigaction action = {};
    action.sa_handler = on_alarm;
    sigaction(SIGALRM, &action, nullptr);
    pthread_t threads[3];
    for (size_t i = 0; i < COUNT(threads); i++)
        threads[i] = spawn(mix, strtol(words[1], nullptr, 10) * 10 + (long)i);
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &alarm, nullptr);
    const itimerval often = {{0, 500}, {0, 500}};
    setitimer(ITIMER_REAL, &often, nullptr);
    usleep(strtol(words[2], nullptr, 10) * 1000);
    stopping = true;
    for (pthread_t thread : threads)
        join(thread);
    printf("%ld\n", made.load());
}
