/* SPDX-License-Identifier: MIT */
#include "clock.h"

#include <string.h>

#include "base/files.h"
#include "real_clock.h"

struct pp_clock pp_clock;

uint64_t pp_clock_system_ns(void)
{
    return pp_real_clock_ns(CLOCK_MONOTONIC) - pp_clock.origin;
}

#ifdef __x86_64__
#include <cpuid.h>

struct instant {
    uint64_t ticks;
    uint64_t ns;
};

/* The kernel withdraws the counter from its list when the cores disagree. */
static bool counter_is_invariant(void)
{
    enum { POWER_LEAF = -0x7ffffff9, INVARIANT_BIT = 8 };
    unsigned eax;
    unsigned ebx;
    unsigned ecx;
    unsigned edx = 0;
    char sources[256];
    pp_file_read_text("/sys/devices/system/clocksource/clocksource0/available_clocksource", sources,
                      sizeof(sources));
    return __get_cpuid((unsigned)POWER_LEAF, &eax, &ebx, &ecx, &edx) && edx >> INVARIANT_BIT & 1 &&
           strstr(sources, "tsc ");
}

/* The tightest of several tries was not interrupted. */
static struct instant read_both(void)
{
    struct instant best = {0, 0};
    uint64_t tightest = UINT64_MAX;
    for (int i = 0; i < 16; i++) {
        uint64_t before = __builtin_ia32_rdtsc();
        uint64_t ns = pp_clock_system_ns();
        uint64_t spread = __builtin_ia32_rdtsc() - before;
        if (spread < tightest) {
            tightest = spread;
            best = (struct instant){before + spread / 2, ns};
        }
    }
    return best;
}

static bool calibrate_counter(void)
{
    enum { CALIBRATION_NS = 1000000, MOST_TICKS = 100 * CALIBRATION_NS };
    if (!counter_is_invariant())
        return false;
    struct instant first = read_both();
    struct instant last = first;
    while (last.ns - first.ns < CALIBRATION_NS && last.ticks - first.ticks < MOST_TICKS)
        last = read_both();
    double ns_per_tick = (double)(last.ns - first.ns) / (double)(last.ticks - first.ticks);
    if (!(ns_per_tick > 0.05 && ns_per_tick < 1))
        return false;
    pp_clock = (struct pp_clock){first.ticks, (uint64_t)(ns_per_tick * 0x1p64)};
    return true;
}
#else
#define calibrate_counter() false
#endif

void pp_clock_start(void)
{
    pp_real_clock_start();
    if (!pp_clock.origin && !calibrate_counter())
        pp_clock.origin = pp_clock_system_ns();
}
