/* SPDX-License-Identifier: MIT */
/* In each region, iteration 5 is dear for the reason that the region's name gives. */
#include "../library/common.h"

/* Each has work of its own, so that the compiler keeps them apart. */
#define LEAF(name, extra)                                                                          \
    static NAMED void name(long amount)                                                            \
    {                                                                                              \
        spend(amount + (extra));                                                                   \
    }
LEAF(usual, 1)
LEAF(rare, 2)
LEAF(left, 3)
LEAF(right, 4)

static NAMED void both(void)
{
    left(6000);
    right(4000);
}

static NAMED void recurse(int depth)
{
    spend(1000);
    if (depth)
        recurse(depth - 1);
}

static NAMED void descend(int depth, long amount)
{
    if (depth)
        descend(depth - 1, amount);
    else
        usual(amount);
}

static NAMED void run(const char *reason, int spike)
{
    int kind = (unsigned char)reason[0];
    PEAKPROF_BEGIN(reason);
    usual(kind == 'd' && spike ? 90000 : 1000);
    if (kind == 'n' && spike)
        rare(50000);
    for (int i = 0; kind == 'm' && i < (spike ? 8 : 1); i++)
        both();
    if (kind == 'r')
        recurse(spike ? 60 : 2);
    if (kind == 'f')
        descend(100, spike ? 40000 : 10);
    PEAKPROF_END(reason);
}

int main(void)
{
    static const char *const reasons[] = {"new", "more_calls", "dearer", "recursion", "far_down"};
    for (size_t i = 0; i < COUNT(reasons); i++)
        for (int iteration = 0; iteration < 10; iteration++)
            run(reasons[i], iteration == 5);
}
