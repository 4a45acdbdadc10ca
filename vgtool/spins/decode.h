/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The few instructions that spin-waits are made of. VEX shows a tool only the block that is
 * about to run, and a wait must be known before its loop is entered. */
#ifndef PP_DECODE_H
#define PP_DECODE_H

#include "vgtool/core/guest.h"

enum { PP_MAX_WAYS = 8 };

/* For sets of registers, and of instructions. */
#define BIT(number) ((uint64_t)1 << (number))
#define FOR_EACH_BIT(number, set)                                                                  \
    for (uint64_t rest_##number = (set), number;                                                   \
         rest_##number && ((number) = (uint64_t)__builtin_ctzll(rest_##number), true);             \
         rest_##number &= rest_##number - 1)

enum pp_operation {
    PP_OP_UNKNOWN,
    PP_OP_COMPUTE,
    PP_OP_COPY,    /* of 64 bits, so perhaps of an address */
    PP_OP_ADDRESS, /* lea */
    PP_OP_ADD,     /* of `constant` to a 64-bit register */
    PP_OP_PUSH,
    PP_OP_POP,
    PP_OP_LEAVE,
    PP_OP_PAUSE,
    PP_OP_YIELD, /* the system call */
    PP_OP_BRANCH,
    PP_OP_SWITCH, /* through a table at `target`, of `constant` entries */
    PP_OP_JUMP,
    PP_OP_CALL,
    PP_OP_RETURN,
    PP_OP_JUMP_IMPORT, /* through the slot at `target` */
    PP_OP_CALL_IMPORT,
};

struct pp_instruction {
    enum pp_operation operation;
    Addr next;
    Addr target;
    int64_t constant;
    int32_t stack_step; /* of a push or a pop, unless that is one word */
    uint64_t reads;     /* a bit for each register, without those of the operand's address */
    uint64_t writes;
    bool loads;
    bool stores;
    bool moves_vector;   /* unknown, as no vector register is followed, but `next` is right */
    bool calls_register; /* unknown too; `reads` has that register */
    bool is_atomic;
    bool counts; /* atomically, as `lock dec` */
    /* The operand in memory. */
    uint8_t base;
    uint8_t index;
    uint8_t size; /* in bytes */
    int64_t displacement;
};

/* PP_OP_UNKNOWN too for code that may change. */
struct pp_instruction pp_decode(Addr address);
/* Where a branch or a switch may lead, the lower address of a branch first. 0 for anything else. */
unsigned pp_list_ways(const struct pp_instruction *instruction, Addr ways[PP_MAX_WAYS]);
/* The mappings may have changed since the last pp_decode(). */
void pp_decode_anew(void);
/* Whether it stays as it is, and may be read for some way on both sides. */
bool pp_is_fixed_code(Addr address);

/* Quick guesses from the bytes at an address, or before it. */
bool pp_may_be_branch(Addr address);
bool pp_may_follow_call(Addr address);
bool pp_may_be_pause(Addr address);
/* Whether unoptimised code reaches its variables from that register. */
bool pp_is_frame_base(unsigned base);

#endif
