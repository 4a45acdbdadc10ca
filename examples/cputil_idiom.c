/* SPDX-License-Identifier: MIT */
/* A program written for cputil. Run it with `peakprof-run --tool ./cputil_idiom`. */
#include <peakprof/cputil.h>
#include <stdio.h>

static volatile double state = 1;

static void filter(int taps)
{
    for (int i = 0; i < taps; i++)
        state = state / 1.5 + 1;
}

int main(void)
{
    CU_REGTHR();
    unsigned long divisor = CU_GETDIV();
    if (divisor == 0) {
        fputs("run me with: peakprof-run --tool\n", stderr);
        return 1;
    }
    for (int taps = 100; taps <= 400; taps *= 2) {
        CU_CLRCTR();
        filter(taps);
        unsigned long counts = CU_GETCTR();
        printf("%d taps: about %lu cycles\n", taps, counts / divisor);
    }
    return 0;
}
