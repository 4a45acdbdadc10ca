/* SPDX-License-Identifier: MIT */
/* planted SCENE: region "step" runs 20 times, and iteration 10 meets what the scene plants. A line
 * that a test looks for is marked in a comment. */
#include <alloca.h>
#include <errno.h>
#include <fcntl.h>
#include <peakprof.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline)) static
/* Keeps the call before it from becoming a jump. */
#define STAY() __asm__ volatile("" ::: "memory")

enum { PLANTED = 10, ITERATIONS = 20, LONG_MS = 120, PAGE = 4096 };

static const char *scene;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_t helper;
static sem_t ready;
static int ends[2];
static char *memory;
static size_t memory_size;

static int is(const char *name)
{
    return strcmp(scene, name) == 0;
}

static double ms_of(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

APART void nap(long ms)
{
    if (nanosleep(&(struct timespec){0, ms * 1000000}, NULL)) /* nap */
        exit(EINTR);
}

APART void spin(clockid_t clock, double ms)
{
    for (double end = ms_of(clock) + ms; ms_of(clock) < end;)
        for (volatile int i = 0; i < 20000; i++) {
        }
}

APART void load_track(void)
{
    if (strstr(scene, "busy"))
        spin(CLOCK_MONOTONIC, LONG_MS);
    else
        nap(LONG_MS);
    STAY();
}

static void *help(void *unused)
{
    pthread_setname_np(pthread_self(), "gui");
    pthread_mutex_lock(&lock);
    sem_post(&ready);
    load_track(); /* hold */
    pthread_mutex_unlock(&lock);
    if (is("pipe") && write(ends[1], "", 1) != 1)
        exit(1);
    sem_post(&ready);
    return unused;
}

static void *signal_later(void *unused)
{
    nap(LONG_MS);
    pthread_mutex_lock(&lock);
    pthread_cond_signal(&condition);
    pthread_mutex_unlock(&lock);
    return unused;
}

APART void take_lock(void)
{
    pthread_mutex_lock(&lock); /* mutex */
    pthread_mutex_unlock(&lock);
    STAY();
}

APART void with_alloca(size_t size)
{
    char *room = alloca(size);
    __asm__ volatile("" : : "r"(room) : "memory");
    poll(NULL, 0, LONG_MS); /* alloca */
    STAY();
}

static void on_signal(int number)
{
    nap(LONG_MS + 0 * number); /* handler */
    STAY();
}

APART void touch(char *start, size_t size)
{
    memset(start, 1, size); /* touch */
    STAY();
}

static void map_memory(size_t megabytes)
{
    memory_size = megabytes << 20;
    memory = mmap(NULL, memory_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, memory_size, MADV_NOHUGEPAGE);
}

static void set_kind_of_lock(void)
{
    pthread_mutexattr_t kind;
    pthread_mutexattr_init(&kind);
    if (strstr(scene, "inheriting"))
        pthread_mutexattr_setprotocol(&kind, PTHREAD_PRIO_INHERIT);
    if (strstr(scene, "robust"))
        pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
    if (strstr(scene, "recursive"))
        pthread_mutexattr_settype(&kind, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&lock, &kind);
}

/* Before the planted iteration begins. */
static void prepare(void)
{
    if (strstr(scene, "mutex") || is("pipe") || is("join")) {
        pthread_create(&helper, NULL, help, NULL);
        sem_wait(&ready);
    } else if (is("condition")) {
        pthread_mutex_lock(&lock);
        pthread_create(&helper, NULL, signal_later, NULL);
    } else if (is("late")) {
        nap(LONG_MS); /* late */
    } else if (is("late-work")) {
        spin(CLOCK_THREAD_CPUTIME_ID, LONG_MS);
    } else if (is("faults")) {
        map_memory(96);
    } else if (is("fsync")) {
        map_memory(64);
        ends[0] = open("journal", O_WRONLY | O_CREAT, 0600);
        if (write(ends[0], memory, memory_size) < 0)
            exit(1);
    }
}

/* Clang would merge equal calls, and leave them no line. */
#ifdef __clang__
__attribute__((optnone))
#endif
APART void
plant(void)
{
    char byte;
    if (strstr(scene, "mutex")) {
        take_lock(); /* call */
    } else if (is("pipe")) {
        if (read(ends[0], &byte, 1) != 1) /* pipe */
            exit(EINTR);
    } else if (is("fsync")) {
        fsync(ends[0]); /* fsync */
    } else if (is("join")) {
        pthread_join(helper, NULL); /* join */
    } else if (is("condition")) {
        pthread_cond_wait(&condition, &lock); /* condition */
    } else if (is("several")) {
        nap(LONG_MS);
        for (int i = 0; i < 3; i++)
            poll(NULL, 0, LONG_MS / 2); /* repeated */
    } else if (is("nested")) {
        poll(NULL, 0, LONG_MS / 2); /* outer */
        PEAKPROF_BEGIN("inner");
        nap(LONG_MS);
        PEAKPROF_END("inner");
    } else if (is("paused")) {
        peakprof_pause();
        nap(LONG_MS);
        peakprof_resume();
        poll(NULL, 0, LONG_MS / 2); /* counted */
    } else if (is("alloca")) {
        with_alloca(strlen(scene) * 100);
    } else if (is("handler")) {
        sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
        raise(SIGUSR1); /* raise */
    } else if (is("faults")) {
        touch(memory, memory_size / 4 * 3);
        for (size_t at = memory_size / 4 * 3; at < memory_size; at += PAGE)
            ((volatile char *)memory)[at] = 1; /* poke */
    } else if (is("munmap")) {
        munmap(memory, memory_size); /* munmap */
    } else if (is("usual")) {
        nap(LONG_MS / 5);
    } else if (is("killed")) {
        ualarm(LONG_MS * 1000, 0);
        pause(); /* killed */
    } else if (!strstr(scene, "late") && !is("naps")) {
        nap(LONG_MS); /* sleep */
    }
    STAY();
}

APART void *run(void *unused)
{
    for (int i = 0; i < ITERATIONS; i++) {
        if (i == PLANTED)
            prepare();
        PEAKPROF_BEGIN("step");
        if (is("usual"))
            poll(NULL, 0, LONG_MS / 4);
        if (is("naps") && i % 2)
            nap(LONG_MS / 2);
        if (is("naps") && i == PLANTED)
            spin(CLOCK_THREAD_CPUTIME_ID, 8);
        if (i == PLANTED)
            plant(); /* plant */
        PEAKPROF_END("step");
        nap(2);
    }
    return unused;
}

static void *outlive(void *thread)
{
    pthread_join(*(pthread_t *)thread, NULL);
    nap(20);
    return run(NULL);
}

static void *run_once(void *unused)
{
    PEAKPROF_BEGIN("step");
    nap(LONG_MS / 2); /* once */
    PEAKPROF_END("step");
    return unused;
}

static void *hog(void *unused)
{
    pthread_setname_np(pthread_self(), "hog");
    sem_wait(&ready);
    if (is("woken"))
        nap(5);
    spin(CLOCK_MONOTONIC, LONG_MS);
    return unused;
}

/* An idle thread gets next to nothing of a core that an ordinary one wants. Only a real-time rival
 * surely keeps it from a thread that has just woken. */
static void run_behind_rival(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    sched_setaffinity(0, sizeof(one), &one);
    pthread_create(&helper, NULL, hog, NULL);
    if (is("woken") && pthread_setschedparam(helper, SCHED_FIFO, &(struct sched_param){1}))
        exit(EPERM);
    for (int i = 0; i <= PLANTED; i++) {
        if (i == PLANTED && is("woken"))
            sem_post(&ready);
        else if (i == PLANTED)
            sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){0});
        PEAKPROF_BEGIN("step");
        if (i == PLANTED && is("preempted")) {
            sem_post(&ready);
            spin(CLOCK_THREAD_CPUTIME_ID, 5);
        } else {
            nap(i == PLANTED ? 15 : 1);
        }
        PEAKPROF_END("step");
    }
    pthread_join(helper, NULL);
}

int main(int count, char **arguments)
{
    scene = count > 1 ? arguments[1] : "sleep";
    sem_init(&ready, 0, 0);
    set_kind_of_lock();
    if (pipe(ends))
        return 1;
    if (is("munmap")) {
        map_memory(1024);
        touch(memory, memory_size);
    }
    if (is("hidden"))
        prctl(PR_SET_DUMPABLE, 0);
    if (is("preempted") || is("woken")) {
        run_behind_rival();
    } else if (is("thread")) {
        pthread_create(&helper, NULL, run, NULL);
        pthread_join(helper, NULL);
    } else if (is("main-ends")) {
        static pthread_t first;
        first = pthread_self();
        pthread_create(&helper, NULL, outlive, &first);
        pthread_exit(NULL);
    } else if (is("short-threads")) {
        for (int i = 0; i < 4; i++) {
            pthread_create(&helper, NULL, run_once, NULL);
            pthread_join(helper, NULL);
        }
    } else if (is("fork") || is("exec")) {
        PEAKPROF_BEGIN("parent");
        if (fork() == 0) {
            if (is("exec"))
                execl(arguments[0], arguments[0], "sleep", NULL);
            run(NULL);
            exit(0);
        }
        wait(NULL); /* parent */
        PEAKPROF_END("parent");
    } else {
        run(NULL);
    }
    STAY();
    return 0;
}
