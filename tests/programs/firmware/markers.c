/* SPDX-License-Identifier: MIT */
/* All of peakprof.h's part for firmware, in C that is C++ too. */
#include <peakprof.h>

#include "support.h"

#ifdef __cplusplus
extern "C" {
#endif
void PendSV_Handler(void)
{
    PEAKPROF_SCOPE("handler");
    spin(30);
}
#ifdef __cplusplus
}
#endif

int main(void)
{
    static char name[] = "step";
    peakprof_region *step = peakprof_region_get(name);
    name[0] = 'X';
    peakprof_region_set_budget(step, "model_cycles", 3000);
    peakprof_tag_string("buffer", name);
    for (int i = 0; i < 10; i++) {
        peakprof_region_begin(step);
        peakprof_tag_int("n", -5000000000LL + i);
        peakprof_tag_double("x", 2.5);
        spin(i == 7 ? 1000 : 10);
        if (i == 9)
            peakprof_region_cancel(step);
        else
            peakprof_region_end(step);
    }
    PEAKPROF_BEGIN("paused");
    spin(100);
    peakprof_pause();
    pend(PEND_SV);
    spin(10000);
    peakprof_resume();
    spin(100);
    PEAKPROF_END("paused");
    return 0;
}
