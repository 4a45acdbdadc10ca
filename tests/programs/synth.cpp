/* SPDX-License-Identifier: MIT */
// A C++ program that knows nothing of peakprof, unless MARKED is defined.
#include <csetjmp>
#include <cstdio>
#include <map>
#include <stdexcept>

#include "hand_counted.h"

#ifdef MARKED
#include <peakprof.h>
#else
#define PEAKPROF_SCOPE(name)
#endif

#define APART __attribute__((noinline, used))

namespace audio
{
struct Synth {
    APART int process(int notes);

  private:
    std::map<int, int> voices;
};

int Synth::process(int notes)
{
    for (int note = 0; note < notes; note++)
        voices[note]++;
    return notes * 2;
}

template <typename Sample> APART Sample gain(Sample sample)
{
    NO_TAIL_CALL();
    return sample * 2;
}
} // namespace audio

static std::jmp_buf landing;
static volatile int sink;

extern "C" {
APART void after()
{
    LOOP(5000000);
}

APART void throws()
{
    LOOP(1000);
    throw std::runtime_error("out of tune");
}

APART void catches()
{
    try {
        throws();
    } catch (const std::exception &) {
        after();
    }
    NO_TAIL_CALL();
}

APART void jumps()
{
    LOOP(1000);
    std::longjmp(landing, 1); // NOLINT(cert-err52-cpp)
}

APART void tail_callee()
{
    LOOP(1000);
}

APART void tail_calls()
{
    tail_callee();
}

APART int recurses(int depth) // NOLINT(misc-no-recursion)
{
    int below = depth ? recurses(depth - 1) : -3;
    NO_TAIL_CALL();
    return below;
}

APART void never_called()
{
    LOOP(1);
}
}

static inline __attribute__((always_inline)) void always_inlined()
{
    sink = 1;
}

int main()
{
    audio::Synth synth;
    for (int block = 0; block < 40; block++) {
        PEAKPROF_SCOPE("block");
        sink = synth.process(block == 23 ? 900 : 10);
        sink = audio::gain(sink);
    }
    {
        PEAKPROF_SCOPE("exception");
        catches();
        tail_callee();
    }
    if (!setjmp(landing)) // NOLINT(cert-err52-cpp)
        jumps();
    after();
    tail_calls();
    after();
    sink = recurses(sink ? 20 : 0);
    always_inlined();
    return 0;
}
