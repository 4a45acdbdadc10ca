/* SPDX-License-Identifier: MIT */
/* pmc.h on arm64, where the kernel grants it with kernel.perf_user_access=1. */
#ifndef PP_PMC_ARM64_H
#define PP_PMC_ARM64_H

#include "base/compiler.h"

enum { PP_PMC_REQUEST = 2 };

#define PP_PMC_CASE(number, name)                                                                  \
    case number:                                                                                   \
        __asm__ volatile("isb\n mrs %0, " name : "=r"(*value) : : "memory");                       \
        return true;

PP_INLINE bool pp_pmc_read(uint32_t counter, bool may_change_kind, uint64_t *value)
{
    if (may_change_kind)
        return false;
    switch (counter) {
        PP_PMC_CASE(0, "pmevcntr0_el0")
        PP_PMC_CASE(1, "pmevcntr1_el0")
        PP_PMC_CASE(2, "pmevcntr2_el0")
        PP_PMC_CASE(3, "pmevcntr3_el0")
        PP_PMC_CASE(31, "pmccntr_el0")
    default:
        return false;
    }
}

#endif
