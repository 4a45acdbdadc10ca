/* SPDX-License-Identifier: MIT */
#include "thunks.h"

#include <cpuid.h>

enum { AFTER_PUSH = 10 };

uintptr_t pp_thunk_returns[PP_THUNKS];
uint16_t pp_thunk_buckets[PP_THUNK_BUCKETS];
bool pp_has_xsave;
bool pp_has_xsavec;

static void (*leave_stub)(struct pp_registers *registers);

static void leave(struct pp_registers *registers)
{
    if (!pp_is_thunk(registers->pc)) {
        leave_stub(registers);
        return;
    }
    if (registers->pc % PP_THUNK_BYTES >= AFTER_PUSH)
        registers->values[PP_STACK_POINTER] += sizeof(uintptr_t);
    registers->interrupted = false;
}

void pp_thunks_start(void (*leave_a_stub)(struct pp_registers *registers))
{
    unsigned unused;
    unsigned features = 0;
    __get_cpuid(1, &unused, &unused, &features, &unused);
    pp_has_xsave = features & bit_OSXSAVE;
    pp_has_xsavec =
        __get_cpuid_count(0xd, 1, &features, &unused, &unused, &unused) && features & bit_XSAVEC;
    leave_stub = leave_a_stub;
    pp_detours = (struct pp_detours){(uintptr_t)pp_hook_entry, (uintptr_t)pp_thunks,
                                     (size_t)PP_THUNKS * PP_THUNK_BYTES, pp_thunk_returns, leave};
}

uintptr_t pp_thunk_add(uintptr_t address)
{
    static uint64_t used;
    uint64_t index = __atomic_add_fetch(&used, 1, __ATOMIC_RELAXED);
    if (index >= PP_THUNKS)
        return 0;
    pp_thunk_returns[index] = address;
    /* Now, so that no iteration pays for the page. */
    const volatile char *thunk = pp_thunks + index * PP_THUNK_BYTES;
    (void)*thunk;
    uint16_t bucket = pp_thunk_bucket(address);
    while (!__sync_bool_compare_and_swap(&pp_thunk_buckets[bucket], 0, (uint16_t)index))
        bucket++;
    return (uintptr_t)thunk;
}
