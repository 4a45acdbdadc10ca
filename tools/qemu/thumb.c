/* SPDX-License-Identifier: MIT */
/* The cases follow the tables of the Armv7-M Architecture Reference Manual, A5 and A6. */
#include "thumb.h"

static uint32_t bits(uint32_t half, unsigned high, unsigned low)
{
    return half >> low & ((2U << (high - low)) - 1);
}

static bool bit(uint32_t half, unsigned which)
{
    return half >> which & 1;
}

static uint32_t only(uint32_t number)
{
    return 1U << number;
}

static void branch(struct instruction *it, enum flow flow)
{
    it->price = PRICE_BRANCH;
    it->flow = flow;
}

static void branch_by(struct instruction *it, enum flow flow, uint32_t offset, unsigned sign_bit)
{
    branch(it, flow);
    it->target = it->address + 4 + (offset ^ only(sign_bit)) - only(sign_bit);
}

static void transfer(struct instruction *it, bool loads, uint32_t data, uint32_t addressed_by)
{
    bool is_indexed = addressed_by & (addressed_by - 1);
    it->price = loads ? PRICE_LOAD : is_indexed ? PRICE_STORE_INDEXED : PRICE_STORE;
    it->traits |= loads ? TRAIT_LOADS : TRAIT_STORES;
    it->addressed_by = addressed_by;
    it->results = loads ? data : 0;
    if (it->results & only(THUMB_PC))
        it->flow = addressed_by == only(THUMB_SP) ? FLOW_RETURN : FLOW_INDIRECT_JUMP;
    if (it->results & only(THUMB_SP))
        it->traits |= TRAIT_LOADS_SP;
}

static void transfer_words(struct instruction *it, bool loads, unsigned words, uint32_t base)
{
    transfer(it, loads, 0, only(base));
    it->price = PRICE_MULTIPLE;
    it->words = words;
}

static void transfer_list(struct instruction *it, bool loads, uint32_t list, uint32_t base)
{
    transfer(it, loads, list, only(base));
    transfer_words(it, loads, (unsigned)__builtin_popcount(list), base);
    if (bits(list, 7, 4) == 15)
        it->traits |= TRAIT_MOVES_CONTEXT;
}

static void decode_high_registers(struct instruction *it, uint32_t half)
{
    enum { ADD, COMPARE, MOVE, EXCHANGE, FRAME_POINTER = 7 };
    uint32_t operation = bits(half, 9, 8);
    uint32_t to = bits(half, 7, 7) << 3 | bits(half, 2, 0);
    uint32_t from = bits(half, 6, 3);
    if (operation == EXCHANGE && bit(half, 7))
        branch(it, FLOW_INDIRECT_CALL);
    else if (operation == EXCHANGE || (operation != COMPARE && to == THUMB_PC))
        branch(it, from == THUMB_LR && operation != ADD ? FLOW_RETURN : FLOW_INDIRECT_JUMP);
    else if (operation != COMPARE)
        it->results = only(to);
    if (operation == MOVE && to == THUMB_SP && from != FRAME_POINTER)
        it->traits |= TRAIT_LOADS_SP;
}

static void decode_narrow_other(struct instruction *it, uint32_t half)
{
    if ((half & 0x0500) == 0x0100) { /* CBZ, CBNZ */
        branch_by(it, FLOW_BRANCH, bits(half, 9, 9) << 6 | bits(half, 7, 3) << 1, 7);
        it->is_conditional = true;
    } else if ((half & 0x0600) == 0x0400) { /* PUSH, POP */
        uint32_t last = bits(half, 8, 8) << (bit(half, 11) ? THUMB_PC : THUMB_LR);
        transfer_list(it, bit(half, 11), bits(half, 7, 0) | last, THUMB_SP);
    } else if (bits(half, 11, 8) == 0) {
        it->results = only(THUMB_SP);
    } else if (bits(half, 10, 8) == 2) { /* extend, reverse */
        it->results = only(bits(half, 2, 0));
    } else if (bits(half, 11, 8) == 6) {
        it->price = PRICE_SPECIAL;
    } else if (bits(half, 11, 8) == 15 && bits(half, 3, 0)) {
        it->price = PRICE_IT;
        it->governs = 4 - (unsigned)__builtin_ctz(half);
    }
}

static void decode_narrow_group_4(struct instruction *it, uint32_t half)
{
    enum { TEST = 8, COMPARE = 10, COMPARE_NEGATIVE = 11, MULTIPLY = 13 };
    uint32_t operation = bits(half, 9, 6);
    if (bit(half, 11)) {
        transfer(it, true, only(bits(half, 10, 8)), only(THUMB_PC));
    } else if (bit(half, 10)) {
        decode_high_registers(it, half);
    } else if (operation != TEST && operation != COMPARE && operation != COMPARE_NEGATIVE) {
        it->results = only(bits(half, 2, 0));
        it->price = operation == MULTIPLY ? PRICE_MULTIPLY : PRICE_PLAIN;
    }
}

static void decode_narrow(struct instruction *it, uint32_t half)
{
    uint32_t low = only(bits(half, 2, 0));
    uint32_t base = only(bits(half, 5, 3));
    uint32_t high = only(bits(half, 10, 8));
    switch (half >> 12) {
    case 0:
    case 1:
        it->results = low;
        break;
    case 2:
    case 3:
    case 10:
        it->results = half >> 11 == 5 ? 0 : high; /* CMP has none */
        break;
    case 4:
        decode_narrow_group_4(it, half);
        break;
    case 5:
        transfer(it, bits(half, 11, 9) > 2, low, base | only(bits(half, 8, 6)));
        break;
    case 9:
        transfer(it, bit(half, 11), high, only(THUMB_SP));
        break;
    case 11:
        decode_narrow_other(it, half);
        break;
    case 12:
        transfer_list(it, bit(half, 11), bits(half, 7, 0), bits(half, 10, 8));
        break;
    case 13:
        it->is_conditional = bits(half, 11, 9) != 7; /* else UDF or SVC */
        if (it->is_conditional)
            branch_by(it, FLOW_BRANCH, bits(half, 7, 0) << 1, 8);
        break;
    case 14:
        branch_by(it, FLOW_BRANCH, bits(half, 10, 0) << 1, 11);
        break;
    default:
        transfer(it, bit(half, 11), low, base);
    }
}

static void decode_wide_control(struct instruction *it, uint32_t first, uint32_t second)
{
    enum { MSP = 8, PSP = 9, ISB = 6 };
    uint32_t sign = bits(first, 10, 10);
    uint32_t j1 = bits(second, 13, 13);
    uint32_t j2 = bits(second, 11, 11);
    uint32_t low = bits(second, 10, 0) << 1;
    if (bit(second, 12)) {
        uint32_t top = sign << 2 | (j1 ^ sign ^ 1) << 1 | (j2 ^ sign ^ 1);
        branch_by(it, bit(second, 14) ? FLOW_CALL : FLOW_BRANCH,
                  top << 22 | bits(first, 9, 0) << 12 | low, 24);
    } else if (bits(first, 9, 7) != 7) {
        branch_by(it, FLOW_BRANCH, sign << 20 | j2 << 19 | j1 << 18 | bits(first, 5, 0) << 12 | low,
                  20);
        it->is_conditional = true;
    } else if (bits(first, 10, 5) == 0x1c) { /* MSR */
        it->price = PRICE_SPECIAL;
        if (bits(second, 7, 0) == MSP || bits(second, 7, 0) == PSP)
            it->traits |= TRAIT_SETS_STACK;
    } else if (bits(first, 10, 5) == 0x1f) { /* MRS */
        it->price = PRICE_SPECIAL;
    } else if (bits(first, 10, 4) == 0x3b && bit(second, 6)) {
        it->price = PRICE_BARRIER;
        it->traits |= bits(second, 7, 4) == ISB ? TRAIT_REFILLS : 0;
    }
}

static void decode_dual_or_exclusive(struct instruction *it, uint32_t first, uint32_t second)
{
    uint32_t base = bits(first, 3, 0);
    if (bit(first, 8) || bit(first, 5)) {
        transfer_words(it, bit(first, 4), 2, base);
    } else if (bits(first, 7, 4) == 13 && bits(second, 7, 5) == 0) {
        transfer(it, true, 0, only(base) | only(bits(second, 3, 0)));
        it->price = PRICE_TABLE_BRANCH;
        it->flow = FLOW_INDIRECT_JUMP;
    } else {
        transfer(it, bit(first, 4), only(bits(second, 15, 12)), only(base));
        it->price = bit(first, 4) ? PRICE_LOAD : PRICE_STORE_INDEXED;
    }
}

static void decode_wide_transfer(struct instruction *it, uint32_t first, uint32_t second)
{
    uint32_t base = bits(first, 3, 0);
    uint32_t data = bits(second, 15, 12);
    bool is_indexed = base != THUMB_PC && !bit(first, 7) && bits(second, 11, 6) == 0;
    bool is_preload = data == THUMB_PC && !bit(first, 6);
    if (!is_preload)
        transfer(it, bit(first, 4), only(data),
                 only(base) | (is_indexed ? only(bits(second, 3, 0)) : 0));
}

static void decode_multiply(struct instruction *it, uint32_t first, uint32_t second)
{
    it->price = PRICE_MULTIPLY;
    it->results = only(bits(second, 11, 8));
    if ((first & 0xd0) == 0x90)
        it->price = PRICE_DIVIDE;
    else if (bit(first, 7))
        it->results |= only(bits(second, 15, 12));
}

static void decode_float_arithmetic(struct instruction *it, uint32_t first, uint32_t second,
                                    uint32_t d, uint32_t n, uint32_t m)
{
    enum { MULTIPLY = 2, ADD = 3, DIVIDE = 8, OTHER = 11, NEGATE_OR_ROOT = 1 };
    uint32_t operation = bits(first, 7, 4) & 11;
    uint32_t other = bits(first, 3, 0);
    it->float_results = d;
    it->float_operands = operation == OTHER ? m : n | m;
    if (operation == OTHER && !bit(second, 6)) { /* VMOV of a constant */
        it->float_results = it->float_operands = 0;
    } else if (operation == DIVIDE ||
               (operation == OTHER && other == NEGATE_OR_ROOT && bit(second, 7))) {
        it->price = PRICE_FLOAT_DIVIDE;
    } else if (operation == OTHER && other <= NEGATE_OR_ROOT) { /* VMOV, VABS, VNEG */
        it->float_results = 0;
    } else if (operation == OTHER && other >> 1 == 2) { /* VCMP, maybe with zero */
        it->float_results = 0;
        it->float_operands = bit(other, 0) ? d : d | m;
    } else if (operation != OTHER && operation != MULTIPLY && operation != ADD) {
        it->price = PRICE_FLOAT_MULTIPLY_ADD;
        it->float_operands |= d;
    }
}

static void decode_float(struct instruction *it, uint32_t first, uint32_t second)
{
    uint32_t d = only(bits(second, 15, 12) << 1 | bits(first, 6, 6));
    uint32_t n = only(bits(first, 3, 0) << 1 | bits(second, 7, 7));
    uint32_t m = only(bits(second, 3, 0) << 1 | bits(second, 5, 5));
    bool reads_in = bit(first, 4);
    it->traits |= TRAIT_FLOAT;
    it->price = PRICE_FLOAT;
    if (bits(first, 9, 5) == 2) {
        it->price = PRICE_FLOAT_MOVE_PAIR;
        it->float_operands = reads_in ? m | m << 1 : 0;
    } else if (!bit(first, 9)) {
        bool is_single = bit(first, 8) && !bit(first, 5);
        transfer_words(it, reads_in, is_single ? 1 + bits(second, 8, 8) : bits(second, 7, 0),
                       bits(first, 3, 0));
        it->float_operands = reads_in ? 0 : d;
    } else if (bit(second, 4)) {
        it->float_operands = bits(first, 7, 4) == 1 ? n : 0;
    } else {
        decode_float_arithmetic(it, first, second, d, n, m);
    }
}

static void decode_wide(struct instruction *it, uint32_t first, uint32_t second)
{
    if ((first & 0xfe40) == 0xe800)
        transfer_list(it, bit(first, 4), second, bits(first, 3, 0));
    else if ((first & 0xfe40) == 0xe840)
        decode_dual_or_exclusive(it, first, second);
    else if ((first & 0xec00) == 0xec00)
        decode_float(it, first, second);
    else if ((first & 0xf800) == 0xf000 && bit(second, 15))
        decode_wide_control(it, first, second);
    else if ((first & 0xfe00) == 0xf800)
        decode_wide_transfer(it, first, second);
    else if ((first & 0xff00) == 0xfb00)
        decode_multiply(it, first, second);
    else /* a comparison names the PC */
        it->results = only(bits(second, 11, 8)) & ~only(THUMB_PC);
}

struct instruction thumb_decode(uint32_t address, uint32_t first_half, uint32_t second_half)
{
    struct instruction it = {.address = address, .size = thumb_is_wide(first_half) ? 4 : 2};
    if (it.size == 4)
        decode_wide(&it, first_half, second_half);
    else
        decode_narrow(&it, first_half);
    return it;
}
