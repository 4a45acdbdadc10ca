/* SPDX-License-Identifier: MIT */
/* Every form of the API, in C99 and in C++. */
#include <peakprof.h>

#define NAMED __attribute__((noinline, used))

static volatile int sink;

static NAMED uint64_t ends_last(peakprof_region *region)
{
    return peakprof_region_end(region);
}

static NAMED void begins_last(peakprof_region *region)
{
    peakprof_region_begin(region);
}

static NAMED void macro_ends_last(void)
{
    PEAKPROF_BEGIN("macro");
    PEAKPROF_END("macro");
}

static NAMED int returns_early(int early)
{
    PEAKPROF_SCOPE("scope");
    PEAKPROF_SCOPE("second scope");
    if (early)
        return 1;
    return sink;
}

static inline __attribute__((always_inline)) void named_by_caller(const char *name)
{
    PEAKPROF_BEGIN(name);
    PEAKPROF_END(name);
}

static void ignore(const peakprof_peak *peak, void *context)
{
    (void)peak;
    (void)context;
}

/* A program built against an older header has a shorter struct. */
static int short_stats_are_respected(peakprof_region *region)
{
    peakprof_stats stats;
    stats.size = offsetof(peakprof_stats, min);
    stats.min = 77;
    return peakprof_region_get_stats(region, &stats) == 0 && stats.min == 77;
}

int main(void)
{
    peakprof_region *region = peakprof_region_get("handle");
    peakprof_thread_register("only");
    peakprof_on_peak(ignore, NULL);
    peakprof_reset();
    peakprof_region_set_budget(region, peakprof_metric_name(), PEAKPROF_NO_BUDGET);
    begins_last(region);
    peakprof_tag_int("i", 1);
    peakprof_tag_double("d", 0.5);
    peakprof_tag_string("s", peakprof_backend_name());
    peakprof_pause();
    peakprof_resume();
    ends_last(region);
    peakprof_region_begin(region);
    peakprof_region_cancel(region);
    macro_ends_last();
    sink = returns_early(sink) + returns_early(!sink);
    named_by_caller("first");
    named_by_caller("second");
    peakprof_thread_unregister();
    return peakprof_dump("dumped") != 0 || !short_stats_are_respected(region);
}
