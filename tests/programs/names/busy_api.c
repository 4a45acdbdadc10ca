/* SPDX-License-Identifier: MIT */
/* Spends a long iteration in peakprof's own functions. */
#include <peakprof.h>

#ifndef TURNS
#define TURNS 1000000
#endif

int main(void)
{
    PEAKPROF_SCOPE("outer");
    for (int i = 0; i < TURNS; i++) {
        PEAKPROF_BEGIN("inner");
        peakprof_tag_int("i", i);
        peakprof_pause();
        peakprof_resume();
        PEAKPROF_END("inner");
    }
    return 0;
}
