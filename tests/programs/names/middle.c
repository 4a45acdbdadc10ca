/* SPDX-License-Identifier: MIT */
#include "inner.h"

#define TEN(x) x x x x x x x x x x

volatile int sink;

/* NOLINTNEXTLINE(readability-function-size): its size is its purpose */
static inline __attribute__((always_inline)) void never_run(void)
{
    TEN(TEN(TEN(sink += 3;)))
}

/* Longer than the rest of the program, so that its lines lie over all of it once it is discarded.
 */
void unused(void)
{
    never_run();
    never_run();
}

void middle(void)
{
    sink++;
    inner(); /* at: middle */
    sink++;
}
