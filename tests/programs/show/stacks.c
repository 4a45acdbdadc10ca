/* SPDX-License-Identifier: MIT */
/* A region that ends inside inlined functions. Tests find each line by its comment. */
#include <peakprof.h>

#define INLINED static inline __attribute__((always_inline))

#ifndef OUTER
#define OUTER outer
#endif

static volatile int after;

INLINED void innermost(void)
{
    PEAKPROF_BEGIN("step");
    PEAKPROF_END("step"); /* in innermost */
    after++;
}

INLINED void middle(void)
{
    innermost(); /* in middle */
    after++;
}

static __attribute__((noinline)) void OUTER(void)
{
    middle(); /* in outer */
    after++;
}

int main(void)
{
    OUTER(); /* in main */
    return after != 3;
}
