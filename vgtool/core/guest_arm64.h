/* SPDX-License-Identifier: GPL-2.0-or-later */
/* guest.h on arm64. */
#ifndef PP_GUEST_ARM64_H
#define PP_GUEST_ARM64_H

#include <libvex_guest_arm64.h>

#define PP_GUEST_NAME "aarch64"
#define PP_CLOCK_HELPER "CNTVCT"
typedef VexGuestARM64State pp_guest_state;

#define PP_ARGUMENT_REGISTERS                                                                      \
    PP_REGISTER(X0), PP_REGISTER(X1), PP_REGISTER(X2), PP_REGISTER(X3), PP_REGISTER(X4),           \
        PP_REGISTER(X5), PP_REGISTER(X6), PP_REGISTER(X7)
#define PP_RESULT_REGISTER PP_REGISTER(X0)
#define PP_VECTOR_REGISTER(number) (PP_REGISTER(Q0) + (number) * sizeof(U128))

enum {
    PP_CLONE_THREAD_POINTER = 3,
    PP_CLONE_EXIT_WORD = 4,
    PP_THREAD_POINTER_REACH = 4096,
    PP_CAN_WATCH_DENORMALS = 0,
    PP_SWAPS_IN_CALLS = 1,
    PP_KNOWS_PAUSING_WAITS = 0,
};

/* The system calls that arm64 never had, under numbers that none has. */
enum {
    PP_ABSENT_CALLS = 1 << 30,
    __NR_alarm,
    __NR_epoll_wait,
    __NR_open,
    __NR_pause,
    __NR_poll,
    __NR_select,
    __NR_time,
};

/* For spins/decode.h. */
enum pp_register {
    PP_FIRST_ARGUMENT = 0,
    PP_FRAME_POINTER = 29,
    PP_STACK_POINTER = 31,
    PP_FLAGS,
    PP_NO_REGISTER,
};
#define PP_NUMBERED_REGISTER(number) ((PtrdiffT)(PP_REGISTER(X0) + sizeof(ULong) * (number)))
#define PP_CALLEE_SAVED UINT64_C(0x7ff80000)
#define PP_CALLER_SAVED UINT64_C(0x10007ffff)

PP_INLINE uint32_t pp_instruction_at(Addr address)
{
    return *(const uint32_t *)address;
}

PP_INLINE uint32_t pp_bits(uint32_t word, unsigned lowest, unsigned count)
{
    return word >> lowest & ((1U << count) - 1);
}

PP_INLINE int64_t pp_signed_bits(uint32_t word, unsigned lowest, unsigned count)
{
    return (int32_t)(word << (32 - lowest - count)) >> (32 - count);
}

PP_INLINE bool pp_is_plain_jump(Addr address)
{
    return pp_instruction_at(address) >> 26 == 5;
}

/* VEX takes `b` for a call, and longjmp ends with `br x30`. */
PP_INLINE IRJumpKind pp_true_jump_kind(IRJumpKind kind, Addr address)
{
    if (kind == Ijk_Call && pp_is_plain_jump(address))
        return Ijk_Boring;
    return kind == Ijk_Boring && pp_instruction_at(address) == 0xd61f03c0 ? Ijk_Ret : kind;
}

/* setcontext ends with `br x16`, which a `switch` hardly uses. */
PP_INLINE bool pp_may_jump_far(Addr address)
{
    return pp_instruction_at(address) == 0xd61f0200;
}

#endif
