/* SPDX-License-Identifier: MIT */
/* The thunk of each return address, and the rest of trampoline.S. */
#ifndef PP_THUNKS_H
#define PP_THUNKS_H

/* The first is never used. */
#define PP_THUNKS 32768

#ifndef __ASSEMBLER__

#include "lib/unwind/detours.h"

enum { PP_THUNK_BUCKETS = 2 * PP_THUNKS };

extern PP_HIDDEN const char pp_thunks[];
extern PP_HIDDEN uintptr_t pp_thunk_returns[PP_THUNKS];
extern PP_HIDDEN uint16_t pp_thunk_buckets[PP_THUNK_BUCKETS];
extern PP_HIDDEN bool pp_has_xsave;
extern PP_HIDDEN bool pp_has_xsavec; /* which skips the registers that are unused */

PP_HIDDEN void pp_hook_entry(void);
PP_HIDDEN uintptr_t pp_keeping_vectors(uintptr_t (*action)(uint64_t *words, uint64_t more),
                                       uint64_t *words, uint64_t more);

void pp_thunks_start(void (*leave_a_stub)(struct pp_registers *registers));
/* 0 if there is none left. Lock-free. */
uintptr_t pp_thunk_add(uintptr_t address);

PP_INLINE uint16_t pp_thunk_bucket(uintptr_t address)
{
    return (uint16_t)(address * 0x9e3779b97f4a7c15U >> 48);
}

/* 0 if it has none yet. */
PP_INLINE uintptr_t pp_thunk_find(uintptr_t address)
{
    for (uint16_t bucket = pp_thunk_bucket(address);; bucket++) {
        size_t index = PP_ACQUIRE(pp_thunk_buckets[bucket]);
        if (PP_UNLIKELY(!index))
            return 0;
        if (PP_LIKELY(pp_thunk_returns[index] == address))
            return (uintptr_t)pp_thunks + index * PP_THUNK_BYTES;
    }
}

#endif
#endif
