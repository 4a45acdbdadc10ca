/* SPDX-License-Identifier: MIT */
/* Preloaded: time stands still, as in a simulation. */
#include <time.h>

int clock_gettime(clockid_t clock, struct timespec *now)
{
    (void)clock;
    *now = (struct timespec){1000, 0};
    return 0;
}
