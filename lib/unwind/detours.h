/* SPDX-License-Identifier: MIT */
/* The code that hooks put into the program's stacks, which a walk leaves out. */
#ifndef PP_DETOURS_H
#define PP_DETOURS_H

#include "registers.h"

enum { PP_THUNK_BYTES = 16 };

/* All zero in a process with no hooks. */
struct pp_detours {
    uintptr_t trampolines; /* which lie right before the thunks */
    uintptr_t thunks;
    size_t size;
    const uintptr_t *returns; /* where each thunk leads */
    /* Moves a frame that was interrupted in such code to the place that it stands for. */
    void (*leave)(struct pp_registers *registers);
};

extern PP_HIDDEN struct pp_detours pp_detours;

PP_INLINE bool pp_is_thunk(uintptr_t address)
{
    return address - pp_detours.thunks < pp_detours.size;
}

PP_INLINE bool pp_is_trampoline(uintptr_t address)
{
    return address >= pp_detours.trampolines && address < pp_detours.thunks;
}

PP_INLINE uintptr_t pp_real_return(uintptr_t address)
{
    return pp_is_thunk(address) ? pp_detours.returns[(address - pp_detours.thunks) / PP_THUNK_BYTES]
                                : address;
}

#endif
