/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The processor that the tool is built for. Its header, which PP_TOOL_ARCH names, gives
 *
 *   PP_GUEST_NAME, pp_guest_state and the registers of a call
 *   PP_CLOCK_HELPER           in the names of VEX's helpers that read the processor's clock
 *   PP_CLONE_*                the places of clone()'s arguments
 *   PP_THREAD_POINTER_REACH   how far a thread's pointer may lie above its pthread_t
 *   PP_SWAPS_IN_CALLS         whether compilers leave a compare-and-swap to a function
 *   PP_KNOWS_PAUSING_WAITS    whether a spin-wait that pauses or locks always costs the same
 *   pp_is_plain_jump          direct, and with no condition
 *   pp_true_jump_kind         what a block's last instruction is, whatever VEX calls it
 *   pp_may_jump_far           an indirect jump that may follow an earlier block's change of stack
 *
 * The rest of it is in the sources that are named after it. */
#ifndef PP_GUEST_H
#define PP_GUEST_H

#include "core.h"

#define PP_REGISTER(name) offsetof(pp_guest_state, guest_##name)

#include PP_TOOL_ARCH

PP_INLINE size_t pp_argument_register(size_t number)
{
    static const size_t offsets[8] = {PP_ARGUMENT_REGISTERS};
    return offsets[number];
}

#endif
