/* SPDX-License-Identifier: MIT */
/* A little of all that a capture holds. Iteration i spends 1,000 + i, and iteration 7 far more. */
#include "../library/common.h"

static NAMED void usual(long amount)
{
    spend(amount);
}

static NAMED void rare(void)
{
    spend(20000000);
}

static NAMED void step(long i)
{
    PEAKPROF_BEGIN("step");
    peakprof_tag_int("number", -i);
    peakprof_tag_double("load", (double)i / 4);
    peakprof_tag_string("mode", i == 7 ? "rare" : "usual");
    usual(1000 + i);
    if (i == 7)
        rare();
    PEAKPROF_END("step");
}

static void *help(void *unused)
{
    peakprof_thread_register("helper");
    for (int i = 0; i < 3; i++)
        iterate("chore", 50);
    return unused;
}

int main(void)
{
    peakprof_region *region = peakprof_region_get("step");
    peakprof_region_set_budget(region, peakprof_metric_name(), 2000000);
    for (long i = 0; i < 12; i++)
        step(i);
    peakprof_region_begin(region);
    peakprof_region_cancel(region);
    peakprof_region_end(region);
    join(spawn(help, 0));
}
