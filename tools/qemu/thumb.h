/* SPDX-License-Identifier: MIT */
/* Decoding a Thumb-2 instruction, as far as its price and the flow of control need it. */
#ifndef PP_QEMU_THUMB_H
#define PP_QEMU_THUMB_H

#include <stdbool.h>

#include "prices.h"

enum flow {
    FLOW_ON,
    FLOW_BRANCH,
    FLOW_CALL,
    /* These have no `target`. */
    FLOW_RETURN,
    FLOW_INDIRECT_CALL,
    FLOW_INDIRECT_JUMP,
};

enum trait {
    TRAIT_LOADS = 1,
    TRAIT_STORES = 2,
    TRAIT_FLOAT = 4,
    TRAIT_REFILLS = 8, /* with no branch */
    /* The parts of a task switch. */
    TRAIT_MOVES_CONTEXT = 16, /* r4 to r7 and maybe more, at once */
    TRAIT_SETS_STACK = 32,    /* MSR to MSP or PSP */
    TRAIT_LOADS_SP = 64,
};

enum { THUMB_SP = 13, THUMB_LR = 14, THUMB_PC = 15 };

struct instruction {
    uint32_t address;
    uint32_t size;
    enum price price;
    enum flow flow;
    uint32_t target;
    unsigned traits;
    unsigned words;   /* that a multiple transfer moves */
    unsigned governs; /* how many instructions an IT makes conditional */
    bool is_conditional;
    /* Sets of registers. */
    uint32_t results;
    uint32_t addressed_by;
    uint32_t float_results; /* only of arithmetic */
    uint32_t float_operands;
};

static inline bool thumb_is_wide(uint32_t first_half)
{
    return first_half >= 0xe800;
}

struct instruction thumb_decode(uint32_t address, uint32_t first_half, uint32_t second_half);

#endif
