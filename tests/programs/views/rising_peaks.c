/* SPDX-License-Identifier: MIT */
/* Until a file "stop" appears, iteration N spends N + 1, and so is a new peak, with tags that all
 * follow from N. On the clock, where cost cannot rise for ever, resets keep the peaks coming. */
#include <stdbool.h>

#include "../library/common.h"

/* Long enough that a reader mostly finishes between two resets. */
enum { ROUND = 512 };

int main(void)
{
    bool resets = strcmp(peakprof_metric_name(), "ns") == 0;
    peakprof_region *region = peakprof_region_get("step");
    for (long long i = 0; i % 4096 || access("stop", F_OK) != 0; i++) {
        char text[24];
        snprintf(text, sizeof(text), "%lld", i);
        if (resets && i % ROUND == 0)
            peakprof_reset();
        peakprof_region_begin(region);
        peakprof_tag_int("a", i);
        spent += i + 1;
        for (long long turn = resets ? i % ROUND * 20 : 0; turn > 0; turn--)
            __asm__ volatile("");
        peakprof_tag_string("b", text);
        peakprof_tag_int("c", -i);
        peakprof_region_end(region);
        if (i == 0)
            CHECK(puts("ready") >= 0 && fflush(stdout) == 0);
    }
    return 0;
}
