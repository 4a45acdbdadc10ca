/* SPDX-License-Identifier: MIT */
// Functions whose symbols differ from what their source calls them. Each is called 7 times.
#include <cmath>
#include <cstring>
#include <string>

#include "hand_counted.h"

#define APART __attribute__((noinline, used))

namespace
{
APART void hidden()
{
    LOOP(10);
}
} // namespace

namespace dsp
{
template <typename Sample> struct Filter {
    APART static void run()
    {
        LOOP(20);
    }
};

template <typename Sample> APART void gain()
{
    LOOP(30);
}

APART std::string label()
{
    return "low";
}
} // namespace dsp

extern "C" {
APART void original()
{
    LOOP(40);
}

void second_name() __attribute__((alias("original")));

APART static void fastest()
{
    LOOP(50);
}

APART static decltype(&fastest) choose()
{
    return fastest;
}

void chosen() __attribute__((ifunc("choose")));
}

static volatile double sink;

int main(int count, char **arguments)
{
    for (int i = 0; i < 7; i++) {
        hidden();
        dsp::Filter<float>::run();
        dsp::gain<int>();
        dsp::label();
        second_name();
        chosen();
        sink = std::sin(sink) + static_cast<double>(std::strlen(arguments[count - 1]));
    }
    return 0;
}
