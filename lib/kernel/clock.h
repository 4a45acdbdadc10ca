/* SPDX-License-Identifier: MIT */
/* Elapsed time since start-up, from the timestamp counter where that is invariant. */
#ifndef PP_CLOCK_H
#define PP_CLOCK_H

#include "format/figures.h"

struct pp_clock {
    uint64_t origin;      /* in ticks, or in ns */
    uint64_t ns_per_tick; /* times 2^64; 0 where the counter is not used */
};

extern PP_HIDDEN struct pp_clock pp_clock;

void pp_clock_start(void);
uint64_t pp_clock_system_ns(void);

#ifdef __x86_64__
/* Whether pp_clock_quick_ns may be used. */
#define PP_CLOCK_IS_QUICK() (pp_clock.ns_per_tick != 0)

PP_INLINE uint64_t pp_clock_quick_ns(void)
{
    uint64_t low;
    uint64_t high;
    /* The subtraction runs beside the shift, since the next read waits for the whole chain. */
    __asm__ volatile("rdtsc; sub %2, %0" : "=&a"(low), "=&d"(high) : "m"(pp_clock.origin) : "cc");
    return pp_wide_product((high << 32) + low, pp_clock.ns_per_tick).high;
}
#else
#define PP_CLOCK_IS_QUICK() true
#define pp_clock_quick_ns pp_clock_system_ns
#endif

PP_INLINE uint64_t pp_clock_ns(void)
{
    if (PP_CLOCK_IS_QUICK())
        return pp_clock_quick_ns();
    return pp_clock_system_ns();
}

#endif
