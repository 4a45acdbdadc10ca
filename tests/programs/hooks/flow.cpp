/* SPDX-License-Identifier: MIT */
/* flow CASE: leaves functions named hooked_* in unusual ways, and prints what happened. */
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>
#include <stdexcept>
#include <string>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>
#ifdef WITH_LIBUNWIND
#define UNW_LOCAL_ONLY
#include <libunwind.h>
#define backtrace unw_backtrace
#endif

#ifdef __clang__
#define APART extern "C" __attribute__((noinline))
#else
#define APART extern "C" __attribute__((noipa))
#endif

static volatile int sink;

struct noisy {
    const char *name; // NOLINT(misc-non-private-member-variables-in-classes)
    ~noisy()
    {
        printf("~%s ", name);
    }
};

APART int hooked_inner(int n)
{
    noisy local{"inner"};
    if (n % 2)
        throw std::runtime_error(std::to_string(n));
    return n;
}

APART int hooked_tail(int n)
{
    sink = n;
    return hooked_inner(n);
}

APART int hooked_outer(int n)
{
    noisy local{"outer"};
    return hooked_tail(n) + 1;
}

static void exceptions()
{
    for (int i = 0; i < 12; i++) {
        try {
            printf("%d\n", i < 6 ? hooked_outer(i) : hooked_tail(i));
        } catch (const std::exception &error) {
            printf("caught %s\n", error.what());
        }
    }
}

static jmp_buf landing;

APART void hooked_jumper(int n)
{
    if (n % 2)
        longjmp(landing, n); // NOLINT(cert-err52-cpp): the case
    sink = n;
}

APART void hooked_passed(int n)
{
    hooked_jumper(n);
    sink = n;
}

static void jumps()
{
    for (volatile int i = 0; i < 10; i = i + 1) {
        if (setjmp(landing)) // NOLINT(cert-err52-cpp): the case
            puts("landed");
        else
            hooked_passed(i);
    }
}

APART void hooked_exiting(void *result)
{
    noisy local{"exiting"};
    pthread_exit(result);
}

APART void *hooked_thread(void *result)
{
    noisy local{"thread"};
    hooked_exiting(result);
    return nullptr;
}

static void thread_exits()
{
    for (long i = 0; i < 3; i++) {
        pthread_t thread;
        void *result = nullptr;
        pthread_create(&thread, nullptr, hooked_thread, (void *)i);
        pthread_join(thread, &result);
        printf("%ld\n", (long)result);
    }
}

APART int hooked_recursive(int depth)
{
    volatile char room[600];
    room[depth % 600] = 1;
    return depth ? hooked_recursive(depth - 1) + room[depth % 600] : 0;
}

APART int hooked_bulky(int depth)
{
    volatile char room[40000];
    room[depth] = 1;
    return depth ? hooked_bulky(depth - 1) + room[depth] : 0;
}

static void recursion()
{
    for (int i = 0; i < 5; i++)
        printf("%d %d\n", hooked_recursive(i * 1000), hooked_bulky(i * 5));
}

static ucontext_t scheduler, fibers[3];

APART int hooked_yielding(int fiber, int round)
{
    if (round % 2)
        swapcontext(&fibers[fiber], &scheduler);
    return fiber * 10 + round;
}

static void fiber_body(int fiber)
{
    for (int round = 0; round < 4; round++)
        printf("%d ", hooked_yielding(fiber, round));
}

APART void hooked_resuming(int fiber)
{
    swapcontext(&scheduler, &fibers[fiber]);
    sink = fiber;
}

static void *resume_all(void *)
{
    for (int i = 0; i < 3; i++)
        hooked_resuming(i);
    return nullptr;
}

/* The second turn is on another thread. */
static void fiber_turns()
{
    static char stacks[3][1 << 17];
    for (int i = 0; i < 3; i++) {
        getcontext(&fibers[i]);
        fibers[i].uc_stack = {stacks[i], 0, sizeof(stacks[i])};
        fibers[i].uc_link = &scheduler;
        makecontext(&fibers[i], (void (*)())fiber_body, 1, i);
    }
    pthread_t thread;
    resume_all(nullptr);
    pthread_create(&thread, nullptr, resume_all, nullptr);
    pthread_join(thread, nullptr);
    resume_all(nullptr);
}

/* A switch that the C library does not see. */
extern "C" void switch_stack(void **from, void *to);
__asm__(".globl switch_stack\nswitch_stack:\n"
        ".irp r, rbx, rbp, r12, r13, r14, r15\n push %\\r\n.endr\n"
        " mov %rsp, (%rdi)\n mov %rsi, %rsp\n"
        ".irp r, r15, r14, r13, r12, rbp, rbx\n pop %\\r\n.endr\n ret\n");
static void *own_scheduler, *own_fibers[2];
static int current;

APART int hooked_switching(int n)
{
    switch_stack(&own_fibers[current], own_scheduler);
    return n * 2;
}

static void own_body()
{
    for (int n = current * 100;; n++)
        printf("%d ", hooked_switching(n));
}

static void own_fiber_turns()
{
    alignas(16) static void *stacks[2][1 << 14];
    for (int i = 0; i < 2; i++) {
        stacks[i][(1 << 14) - 2] = (void *)own_body;
        own_fibers[i] = &stacks[i][(1 << 14) - 8];
    }
    for (int turn = 0; turn < 8; turn++)
        switch_stack(&own_scheduler, own_fibers[current = turn % 2]);
}

APART int hooked_work(int n)
{
    sink = n;
    return n + 1;
}

APART pid_t hooked_forking()
{
    pid_t child = fork();
    sink = child;
    return child;
}

static void forks()
{
    for (int i = 0; i < 3; i++) {
        int status = 0;
        fflush(stdout);
        if (hooked_forking() == 0)
            exit(hooked_work(hooked_work(i)));
        wait(&status);
        printf("%d\n", hooked_work(WEXITSTATUS(status)));
    }
}

APART void hooked_tracing()
{
    void *frames[64];
    int count = backtrace(frames, 64);
    for (int i = 0; i < count; i++) {
        Dl_info place;
        if (dladdr(frames[i], &place) && !strstr(place.dli_fname, "libpeakprof"))
            printf("%s+%tx ", place.dli_sname, (char *)frames[i] - (char *)place.dli_fbase);
    }
}

APART void hooked_traced()
{
    hooked_tracing();
    putchar('\n');
}

static void backtraces()
{
    for (int i = 0; i < 3; i++)
        hooked_traced();
}

static volatile sig_atomic_t handled;

static void on_timer(int)
{
    handled = hooked_work(handled);
}

static void signals()
{
    itimerval often = {{0, 200}, {0, 200}};
    signal(SIGALRM, on_timer);
    setitimer(ITIMER_REAL, &often, nullptr);
    bool right = true;
    while (handled < 500)
        right &= hooked_recursive(3) == 3;
    signal(SIGALRM, SIG_IGN);
    printf("%d\n", right);
}

int main(int, char **arguments)
{
    const struct {
        const char *name;
        void (*run)();
    } cases[] = {
        {"exceptions", exceptions}, {"longjmp", jumps},         {"pthread_exit", thread_exits},
        {"recursion", recursion},   {"fibers", fiber_turns},    {"own_fibers", own_fiber_turns},
        {"forks", forks},           {"backtraces", backtraces}, {"signals", signals}};
    for (const auto &each : cases)
        if (strcmp(each.name, arguments[1]) == 0)
            each.run();
    return 0;
}
