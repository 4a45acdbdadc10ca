// SPDX-License-Identifier: MIT
// A set-up with long double, in the way that the argument names, chooses a region's work.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <peakprof.h>
#include <random>
#include <sqlite3.h>
#include <string>
#include <thread>
#include <unordered_map>

static volatile long double one = 1, tiny = 1e-18L;
static volatile long sink;

static bool harmless()
{
    using namespace std::chrono_literals;
    std::unordered_map<int, double> drawn;
    std::minstd_rand narrow(sink);
    std::mt19937_64 wide(sink);
    for (int i = 0; i < 1000; i++)
        drawn[i] = std::normal_distribution<>()(narrow) + std::generate_canonical<double, 53>(wide);
    std::this_thread::sleep_for(0.001s);
    char text[32];
    sqlite3_snprintf(sizeof(text), text, "%g %.3f", 0.1, 0.3);
    long double third = one / 3;
    fprintf(stderr, "%g %Lg %Lg\n", drawn[7], third, strtold("0.1", nullptr));
    volatile long double stored = third;
    long double copy = stored;
    return !__builtin_isnan(copy) && __builtin_isfinite(copy) && third < 0.5L &&
           (long)(third * 100) == 33;
}

int main(int, char **words)
{
    std::string way = words[1];
    bool is_long = way == "compares"    ? one + tiny > one
                   : way == "subtracts" ? one + tiny - one > 0
                   : way == "truncates" ? (long)(one - tiny) == 0
                                        : harmless();
    printf("%d\n", is_long);
    PEAKPROF_SCOPE("step");
    for (long i = 0; i < (is_long ? 1000 : 10); i++)
        sink = i;
}
