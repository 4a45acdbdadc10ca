// SPDX-License-Identifier: MIT
// Busy loops that wait for a clock, may give up, or make their test in a call; and code that only
// looks like them. Each is a region.
#include <atomic>
#include <chrono>
#include <peakprof.h>
#include <sys/time.h>
#include <thread>
#include <unistd.h>

#define KEPT(result) extern "C" __attribute__((noinline)) result
using std::chrono::steady_clock;

struct state {
    long before;
    volatile int is_done;
    volatile int noise;
    std::atomic<int> turn;
};

static state shared = {0, 0, 1, {0}};
static std::atomic<bool> ready;
static volatile int asked;
static volatile long sink;
static volatile float gain;

static void answer()
{
    for (;; usleep(1000)) {
        shared.noise = shared.noise + 1;
        if (asked) {
            ready = true;
            shared.turn = shared.is_done = 1;
            asked = 0;
        }
    }
}

KEPT(long) microseconds()
{
    timeval now = {};
    gettimeofday(&now, nullptr);
    return now.tv_sec * 1000000 + now.tv_usec;
}

KEPT(int) is_done(const state *at)
{
    return at->is_done;
}

KEPT(bool) is_ready()
{
    return ready;
}

KEPT(void) wait_for_clock(state *)
{
    for (auto end = steady_clock::now() + std::chrono::milliseconds(30); steady_clock::now() < end;)
        continue;
}

KEPT(void) wait_for_ticks(state *)
{
    for (auto end = __builtin_ia32_rdtsc() + 60000000; __builtin_ia32_rdtsc() < end;)
        sink = sink + 1;
}

KEPT(void) wait_for_two_clocks(state *)
{
    for (long end = microseconds() + 30000; microseconds() < end;)
        sink = steady_clock::now().time_since_epoch().count();
}

KEPT(void) wait_for_clock_in_worker(state *at)
{
    std::thread(wait_for_clock, at).join();
}

KEPT(void) wait_gives_up(state *at)
{
    asked = 1;
    for (long tries = 1L << 40; !at->is_done && tries; tries--)
        sink = tries;
}

KEPT(void) wait_sleeps_and_gives_up(state *)
{
    for (long tries = 1L << 40; !shared.is_done && tries; tries--) {
        asked = 1;
        usleep(100);
    }
}

KEPT(void) wait_in_call(state *at)
{
    for (asked = 1; !is_done(at);)
        sink = sink + 1;
}

KEPT(void) wait_in_call_for_global(state *)
{
    for (asked = 1; !is_ready();)
        sink = sink + 1;
}

KEPT(void) wait_for_atomic_flag(state *)
{
    for (asked = 1; !ready;)
        sink = sink + 1;
}

KEPT(void) wait_for_atomic_number(state *at)
{
    for (asked = 1; at->turn.load(std::memory_order_acquire) != 1;)
        sink = sink + 1;
}

KEPT(void) times_itself(state *)
{
    long start = microseconds();
    sink = microseconds() - start;
}

KEPT(void) times_each_part(state *at)
{
    for (int i = 0; i < 100; i++)
        times_itself(at);
}

KEPT(void) stamps_each_part(state *)
{
    for (int i = 0; i < 100; i++)
        for (sink = microseconds() * 0; sink < 500;)
            sink = sink + 1;
}

KEPT(void) stamps_small_items(state *)
{
    static volatile unsigned long long stamps[32];
    for (int batch = 0; batch < 20; batch++)
        for (volatile unsigned long long &stamp : stamps)
            stamp = __builtin_ia32_rdtsc();
    for (volatile unsigned long long &stamp : stamps)
        stamp = microseconds();
}

KEPT(void) stamps_itself(state *)
{
    sink = microseconds();
}

KEPT(void) may_be_cancelled(state *at)
{
    for (long i = 0; i < 500000 && !is_done(at); i++)
        sink = i;
}

// The other thread changes what it tests, but never the outcome.
KEPT(void) tests_a_level(state *at)
{
    for (long i = 0; i < 3000000; i++)
        if (at->noise > 0)
            gain = gain * 0.5F;
}

#define MEASURE(function, times) measure(#function, function, times)
static void measure(const char *name, void (*function)(state *), int times)
{
    peakprof_region *region = peakprof_region_get(name);
    for (int i = 0; i < times; i++) {
        while (asked)
            usleep(1000);
        ready = false;
        shared.turn = shared.is_done = 0;
        peakprof_region_begin(region);
        function(&shared);
        peakprof_region_end(region);
    }
}

int main()
{
    MEASURE(wait_for_clock, 3);
    MEASURE(wait_for_ticks, 3);
    MEASURE(wait_for_two_clocks, 3);
    MEASURE(wait_for_clock_in_worker, 3);
    std::thread(answer).detach();
    MEASURE(wait_gives_up, 3);
    MEASURE(wait_sleeps_and_gives_up, 3);
    MEASURE(wait_in_call, 3);
    MEASURE(wait_in_call_for_global, 3);
    MEASURE(wait_for_atomic_flag, 3);
    MEASURE(wait_for_atomic_number, 3);
    MEASURE(times_itself, 100);
    MEASURE(times_each_part, 3);
    MEASURE(stamps_each_part, 3);
    MEASURE(stamps_small_items, 3);
    MEASURE(stamps_itself, 100);
    MEASURE(may_be_cancelled, 1);
    MEASURE(tests_a_level, 1);
}
