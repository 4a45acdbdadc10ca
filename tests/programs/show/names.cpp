/* SPDX-License-Identifier: MIT */
/* Iteration 5 takes a path of its own, through C++ names. */
#include <peakprof.h>

namespace audio
{
static volatile int sink;

template <typename Sample> struct Filter {
    __attribute__((noinline)) void redesign(int taps)
    {
        for (int i = 0; i < taps; i++)
            sink = i;
    }

    __attribute__((always_inline)) void process(int block)
    {
        PEAKPROF_SCOPE("block");
        if (block == 5)
            redesign(block * 10000);
    }
};

__attribute__((noinline)) void render(Filter<float> &filter, int block)
{
    filter.process(block);
    sink = 0;
}
} // namespace audio

int main()
{
    audio::Filter<float> filter;
    for (int block = 0; block < 10; block++)
        audio::render(filter, block);
}
