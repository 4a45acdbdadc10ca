/* SPDX-License-Identifier: GPL-2.0-or-later */
/* guest.h on x86-64. */
#ifndef PP_GUEST_X86_64_H
#define PP_GUEST_X86_64_H

#include <libvex_guest_amd64.h>

#define PP_GUEST_NAME "x86_64"
#define PP_CLOCK_HELPER "RDTSC"
typedef VexGuestAMD64State pp_guest_state;

#define PP_ARGUMENT_REGISTERS                                                                      \
    PP_REGISTER(RDI), PP_REGISTER(RSI), PP_REGISTER(RDX), PP_REGISTER(RCX), PP_REGISTER(R8),       \
        PP_REGISTER(R9)
#define PP_RESULT_REGISTER PP_REGISTER(RAX)
#define PP_VECTOR_REGISTER(number) (PP_REGISTER(YMM0) + (number) * sizeof(U256))

enum {
    PP_CLONE_EXIT_WORD = 3,
    PP_CLONE_THREAD_POINTER = 4,
    PP_THREAD_POINTER_REACH = 0,
    PP_CAN_WATCH_DENORMALS = 1,
    PP_SWAPS_IN_CALLS = 0,
    PP_KNOWS_PAUSING_WAITS = 1,
};

/* For spins/decode.h. */
enum pp_register {
    PP_RAX,
    PP_RCX,
    PP_RSP = 4,
    PP_RBP,
    PP_RDI = 7,
    PP_R11 = 11,
    PP_FLAGS = 16,
    PP_NO_REGISTER,
    PP_STACK_POINTER = PP_RSP,
    PP_FRAME_POINTER = PP_RBP,
    PP_FIRST_ARGUMENT = PP_RDI,
};
#define PP_NUMBERED_REGISTER(number) ((PtrdiffT)(PP_REGISTER(RAX) + sizeof(ULong) * (number)))
#define PP_CALLEE_SAVED UINT64_C(0xf028)
#define PP_CALLER_SAVED UINT64_C(0x10fc7)

PP_INLINE bool pp_is_plain_jump(Addr address)
{
    enum { JMP_NEAR = 0xe9, JMP_SHORT = 0xeb };
    return *(const uint8_t *)address == JMP_NEAR || *(const uint8_t *)address == JMP_SHORT;
}

PP_INLINE IRJumpKind pp_true_jump_kind(IRJumpKind kind, Addr address)
{
    (void)address;
    return kind;
}

PP_INLINE bool pp_may_jump_far(Addr address)
{
    (void)address;
    return false;
}

#endif
