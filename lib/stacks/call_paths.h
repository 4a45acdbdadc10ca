/* SPDX-License-Identifier: MIT */
/* The stacks that a thread has met. One that it meets again is recognised from the return
 * addresses lying where they lay before, with no unwinding. */
#ifndef PP_CALL_PATHS_H
#define PP_CALL_PATHS_H

#include "base/compiler.h"

/* The user's call into the API. */
struct pp_call {
    uintptr_t pc;
    uintptr_t sp;
};

#define PP_THIS_SP() ((uintptr_t)__builtin_dwarf_cfa())
#define PP_THIS_CALL() ((struct pp_call){(uintptr_t)__builtin_return_address(0), PP_THIS_SP()})

struct pp_call_path;

struct pp_call_paths {
    struct pp_call_path *buckets[64];
    uintptr_t callee; /* a hooked function, which the stack starts at; else 0 */
    size_t used;
    uintptr_t arena[16384];
};

/* The id of the stack that made `call`, or 0. Takes the lock for a new path. */
uint32_t pp_call_path_id(struct pp_call_paths *paths, struct pp_call call);
void pp_call_paths_clear(struct pp_call_paths *paths);

#endif
