/* SPDX-License-Identifier: MIT */
/* pmc.h on x86-64. */
#ifndef PP_PMC_X86_64_H
#define PP_PMC_X86_64_H

#include "base/compiler.h"

enum { PP_PMC_REQUEST = 0 };

PP_INLINE bool pp_pmc_read(uint32_t counter, bool may_change_kind, uint64_t *value)
{
    enum { FIXED = 1 << 30, ON_EVERY_CORE = 3 };
    if (may_change_kind && (counter & ~(uint32_t)FIXED) >= ON_EVERY_CORE)
        return false;
    uint32_t low;
    uint32_t high;
    __asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(counter) : "memory");
    *value = (uint64_t)high << 32 | low;
    return true;
}

#endif
