// SPDX-License-Identifier: MIT
// Each region does one kind of thing, in iterations 3, 13 and 23 of 30. A comment marks the line
// that is to be named.
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <mutex>
#include <peakprof.h>
#include <stdexcept>
#include <sys/syscall.h>
#include <sys/time.h>
#include <thread>
#include <unistd.h>
#include <vector>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

static void *volatile kept;
static void *volatile nothing;
static std::mutex guard;
static std::atomic<int> counter;
static volatile float level;
static FILE *zeros;

static void allocate()
{
    kept = malloc(1 << 20); // malloc
    free(kept);             // free
}

static void align()
{
    kept = aligned_alloc(64, 64); // aligned_alloc
}

static void grow()
{
    std::vector<int> numbers;
    numbers.push_back(counter); // operator new
    kept = numbers.data();
} // operator delete

static void lock()
{
    std::lock_guard<std::mutex> held(guard); // pthread_mutex_lock
}

static void read_stream()
{
    counter += fgetc(zeros); // fgetc
}

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
extern "C" __attribute__((noinline)) void _free(void *item)
{
    kept = item;
}

static void initialise()
{
    static int once = ++counter; // __cxa_guard_acquire
    counter += once;
}

static void call_kernel()
{
    long number = SYS_getppid;
#ifdef __x86_64__
    __asm__ volatile("syscall" : "+a"(number) : : "rcx", "r11", "memory"); // getppid
#else
    __asm__ volatile("mov x8, %0; svc #0" : : "r"(number) : "x0", "x8", "memory"); // getppid
#endif
    timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now); // clock_gettime
    counter++;
}

__attribute__((noinline)) static void fail()
{
    throw 7; // __cxa_throw
}

static void recover()
{
    try {
        fail();
    } catch (int) {
        counter++;
    }
}

static void decay()
{
    level = 1e-40F;
    level = level * 0.5F; // denormal
}

static void flush()
{
#ifdef __x86_64__
    unsigned modes = _mm_getcsr();
    _mm_setcsr(modes | _MM_FLUSH_ZERO_ON);
    decay();
    _mm_setcsr(modes);
#endif
}

static void do_no_harm()
{
    timespec now;
    timeval day;
    clock_gettime(CLOCK_MONOTONIC, &now);
    gettimeofday(&day, nullptr);
    counter += time(nullptr) > 0;
    if (guard.try_lock())
        guard.unlock();
    free(nothing);
    _free(&counter);
    peakprof_tag_string("peakprof's", "own");
    peakprof_region_get(counter % 2 ? "a new name" : "another");
    peakprof_pause();
    allocate();
    peakprof_resume();
}

static void delegate()
{
    std::thread(align).join();
}

static void measure(const char *name, void (*volatile step)())
{
    for (int i = 0; i < 30; i++) {
        PEAKPROF_SCOPE(name);
        if (i % 10 == 3)
            step();
    }
}

#define MEASURE(step) measure(#step, step)

int main()
{
    std::thread([] {}).join();
    zeros = fopen("/dev/zero", "r");
    read_stream();
    MEASURE(allocate);
    MEASURE(align);
    MEASURE(grow);
    MEASURE(lock);
    MEASURE(read_stream);
    MEASURE(initialise);
    MEASURE(call_kernel);
    MEASURE(recover);
    MEASURE(decay);
    MEASURE(flush);
    MEASURE(do_no_harm);
    MEASURE(delegate);
}
