/* SPDX-License-Identifier: MIT */
/* Fifty regions. stage_N costs more as N grows, and has its spike at iteration N. */
#include "../library/common.h"

int main(void)
{
    static const char *const modes[] = {"idle", "cruise", "landing"};
    for (int i = 0; i < 100; i++) {
        for (int stage = 0; stage < 50; stage++) {
            char name[16];
            snprintf(name, sizeof(name), "stage_%d", stage);
            peakprof_region *region = peakprof_region_get(name);
            peakprof_region_begin(region);
            peakprof_tag_string("mode", modes[i % 3]);
            peakprof_tag_int("load", i % 7);
            spend((stage + 1LL) * (i == stage ? 1000 : 50 + 40 * (i % 3) + 5 * (i % 7)));
            peakprof_region_end(region);
        }
    }
    return 0;
}
