/* SPDX-License-Identifier: MIT */
/* Each region has spikes that its name describes. A test finds a line by the comment on it. */
#include <peakprof.h>

#include <cstdio>
#include <cstring>
#include <string>
#include <thread>
#include <vector>

#define NAMED __attribute__((noinline))

static volatile long sink;
static volatile size_t small = 64, large = 1 << 20;
static char buffer[1 << 20];

// clang-format off
static inline __attribute__((always_inline)) void refill(long count)
{
    for (long i = 0; i < count; i++) sink = sink + i; // refill
}

NAMED static void usual(long count)
{
    for (long i = 0; i < count; i++) sink = sink ^ i; // usual
}

NAMED static void sort_out(long count)
{
    for (long i = 0; i < count; i++) sink = sink * 3; // sort_out
}

// clang-format on

NAMED static void through(long count)
{
    usual(count); // through
    sink = 0;
}

static void two_kinds(int i)
{
    PEAKPROF_SCOPE("two_kinds");
    usual(100);
    if (i % 20 == 7)
        refill(50000 + i);
    if (i % 90 == 50)
        sort_out(2000 + i);
}

static void library(int i)
{
    PEAKPROF_SCOPE("library");
    memset(buffer, 1, small * 64);
    memset(buffer, 2, i == 77 ? large : small); // memset
    memset(buffer, 3, small);
}

static void growing(std::vector<long> &numbers)
{
    PEAKPROF_SCOPE("growing");
    numbers.push_back(1); // push_back
}

struct Item {
    int number;
    std::string name;
};

static void moving(std::vector<Item> &items)
{
    PEAKPROF_SCOPE("moving");
    items.push_back({1, "a"}); // push_back item
}

static void second_caller(int i)
{
    PEAKPROF_SCOPE("second_caller");
    usual(5000);
    through(i == 33 ? 900 : 12);
}

static void spread(int i)
{
    PEAKPROF_SCOPE("spread");
    long count = i == 40 ? 9000 : 9;
    usual(count); // spread usual
    sort_out(count);
    refill(count);
}

static void phases(int i)
{
    PEAKPROF_SCOPE("phases");
    usual(i < 30 ? 4000 : 12);
    if (i == 45)
        sort_out(2000);
    if (i == 150)
        usual(90000);
}

static void nested(int i)
{
    PEAKPROF_SCOPE("nested");
    usual(10);
    peakprof_tag_int("i", i);
    peakprof_pause();
    sort_out(500);
    peakprof_resume();
    {
        PEAKPROF_SCOPE("inner");
        refill(i == 9 ? 700 : 7);
    }
    std::this_thread::yield();
}

int main()
{
    std::thread other([] {
        for (int i = 0; i < 200; i++)
            nested(i);
    });
    std::vector<long> numbers;
    std::vector<Item> items;
    for (int i = 0; i < 200; i++) {
        two_kinds(i);
        library(i);
        growing(numbers);
        moving(items);
        second_caller(i);
        spread(i);
        phases(i);
    }
    other.join();
}
