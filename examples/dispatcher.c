/* SPDX-License-Identifier: MIT */
/* Every do_N is reached only through dispatcher(). A profiler that counts caller-callee pairs
 * therefore shows all four under each caller; whole call paths show the two that it really ran. */
#include <peakprof.h>

/* Keeps each function whole and apart, at any optimisation level. */
#if __has_attribute(noipa)
#define SEPARATE __attribute__((noipa))
#else
#define SEPARATE __attribute__((noinline))
#endif

#define WORK(units)                                                                                \
    for (volatile int left = (units); left > 0; left = left - 1) {                                 \
    }

static volatile int units = 4000;

static SEPARATE void do_1(void)
{
    WORK(units / 4)
}

static SEPARATE void do_2(void)
{
    WORK(units / 2)
}

static SEPARATE void do_3(void)
{
    WORK(3 * units / 4)
}

static SEPARATE void do_4(void)
{
    WORK(units)
}

static SEPARATE void dispatcher(void (*function)(void))
{
    function();
}

static SEPARATE void first2(void)
{
    dispatcher(do_1);
    dispatcher(do_2);
}

static SEPARATE void last2(void)
{
    dispatcher(do_4);
    dispatcher(do_3);
}

static SEPARATE void inner2(void)
{
    dispatcher(do_2);
    dispatcher(do_3);
}

static SEPARATE void outer2(void)
{
    dispatcher(do_1);
    dispatcher(do_4);
}

int main(void)
{
    peakprof_region *round = peakprof_region_get("round");
    for (int i = 0; i < 20; i++) {
        peakprof_region_begin(round);
        first2();
        last2();
        if (i == 13)
            last2();
        inner2();
        outer2();
        peakprof_region_end(round);
    }
    return 0;
}
