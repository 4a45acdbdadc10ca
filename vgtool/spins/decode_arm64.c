/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "decode.h"
#include "vgtool/core/stubs.h"

#define FLAGS ((uint64_t)1 << PP_FLAGS)
#define ISB 0xd5033fdfU
#define YIELD 0xd503203fU
#define WFE 0xd503205fU

enum { D = 0, N = 5, A = 10, M = 16, ZERO_OR_SP = 31 };

/* The bit of the register in a field, where 31 is the stack pointer or else nothing. */
static uint64_t with_sp(uint32_t word, unsigned field)
{
    return (uint64_t)1 << pp_bits(word, field, 5);
}

static uint64_t with_zero(uint32_t word, unsigned field)
{
    return pp_bits(word, field, 5) == ZERO_OR_SP ? 0 : with_sp(word, field);
}

static bool is_pause(uint32_t word)
{
    return word == ISB || word == YIELD || word == WFE;
}

static bool is_conditional(uint32_t word)
{
    return (word & 0xff000010) == 0x54000000 || (word & 0x7c000000) == 0x34000000;
}

static enum pp_operation control(uint32_t word, Addr address, struct pp_instruction *out)
{
    if (is_pause(word))
        return PP_OP_PAUSE;
    if ((word & 0xffffe01f) == 0xd503201f) /* hints and barriers */
        return PP_OP_COMPUTE;
    if (word == 0xd4000001 && pp_instruction_at(address - 4) == 0xd2800f88) { /* sched_yield */
        out->writes = 1;
        return PP_OP_YIELD;
    }
    if (word == 0xd65f03c0)
        return PP_OP_RETURN;
    if (pp_bits(word, 26, 5) == 5) {
        out->target = address + (Addr)(pp_signed_bits(word, 0, 26) * 4);
        return word >> 31 ? PP_OP_CALL : PP_OP_JUMP;
    }
    if (!is_conditional(word))
        return PP_OP_UNKNOWN;
    bool on_flags = word >> 24 == 0x54;
    bool on_bit = !on_flags && pp_bits(word, 25, 1);
    out->target = address + (Addr)(pp_signed_bits(word, 5, on_bit ? 14 : 19) * 4);
    out->reads = on_flags ? FLAGS : with_zero(word, D);
    return PP_OP_BRANCH;
}

static enum pp_operation with_constant(uint32_t word, struct pp_instruction *out)
{
    enum { ADR, ADR_TOO, ADD, TAGS, LOGIC, MOVE, FIELD, EXTRACT };
    unsigned variant = pp_bits(word, 29, 2);
    out->writes = with_zero(word, D);
    switch (pp_bits(word, 23, 3)) {
    case ADR:
    case ADR_TOO:
        return PP_OP_COMPUTE;
    case ADD:
        out->reads = with_sp(word, N);
        out->writes = variant & 1 ? out->writes | FLAGS : with_sp(word, D);
        out->constant = (int64_t)pp_bits(word, 10, 12) << (pp_bits(word, 22, 1) ? 12 : 0);
        out->constant = variant & 2 ? -out->constant : out->constant;
        return word >> 31 && !(variant & 1) ? PP_OP_ADD : PP_OP_COMPUTE;
    case LOGIC:
        out->reads = with_zero(word, N);
        out->writes = variant == 3 ? out->writes | FLAGS : with_sp(word, D);
        return PP_OP_COMPUTE;
    case MOVE:
        out->reads = variant == 3 ? out->writes : 0; /* movk */
        return PP_OP_COMPUTE;
    case FIELD:
        out->reads = with_zero(word, N) | (variant == 1 ? out->writes : 0);
        return PP_OP_COMPUTE;
    default:
        return PP_OP_UNKNOWN;
    }
}

static enum pp_operation with_registers(uint32_t word, struct pp_instruction *out)
{
    enum { COMPARE_IF = 2, SELECT = 4 };
    out->reads = with_zero(word, N) | with_zero(word, M);
    out->writes = with_zero(word, D);
    if (!pp_bits(word, 28, 1)) {
        bool adds = pp_bits(word, 24, 1);
        bool may_name_sp = adds && pp_bits(word, 21, 1);
        if (may_name_sp && (!with_zero(word, N) || (!out->writes && !pp_bits(word, 29, 1))))
            return PP_OP_UNKNOWN;
        out->writes |= (adds ? pp_bits(word, 29, 1) : pp_bits(word, 29, 2) == 3) ? FLAGS : 0;
        return (word & 0xffe0ffe0) == 0xaa0003e0 ? PP_OP_COPY : PP_OP_COMPUTE;
    }
    unsigned kind = pp_bits(word, 21, 4);
    if (kind == COMPARE_IF) {
        out->reads = pp_bits(word, 11, 1) ? with_zero(word, N) : out->reads;
        out->writes = FLAGS;
    }
    out->reads |= FLAGS;
    return kind == COMPARE_IF || kind == SELECT ? PP_OP_COMPUTE : PP_OP_UNKNOWN;
}

static enum pp_operation move(uint32_t word, bool loads, struct pp_instruction *out)
{
    out->loads = loads;
    out->stores = !loads;
    *(loads ? &out->writes : &out->reads) = with_zero(word, D);
    return word >> 30 == 3 ? PP_OP_COPY : PP_OP_COMPUTE;
}

static enum pp_operation atomic(uint64_t reads, uint64_t writes, struct pp_instruction *out)
{
    out->loads = out->stores = out->is_atomic = true;
    out->reads = reads;
    out->writes = writes;
    return PP_OP_COMPUTE;
}

static enum pp_operation exclusive(uint32_t word, Addr address, struct pp_instruction *out)
{
    bool is_plain = pp_bits(word, 23, 1);
    if (pp_bits(word, 21, 1)) /* cas, or a pair */
        return is_plain ? atomic(with_zero(word, M) | with_zero(word, D), with_zero(word, M), out)
                        : PP_OP_UNKNOWN;
    if (is_plain || pp_bits(word, 22, 1))
        return move(word, pp_bits(word, 22, 1), out);
    /* What stores a value that was just computed is no exchange. */
    uint32_t before = pp_instruction_at(address - 4);
    bool computes = pp_bits(before, 25, 4) == 5 || pp_bits(before, 23, 6) == 0x22;
    out->counts = computes && with_zero(before, D) & with_zero(word, D) && with_zero(before, N);
    return atomic(with_zero(word, D), with_zero(word, M), out);
}

/* Of pairs, only the frame pointer with the return address, which is taken as the first alone. */
static enum pp_operation frame_record(uint32_t word, struct pp_instruction *out)
{
    enum { AFTER = 1, OFFSET, BEFORE };
    bool loads = pp_bits(word, 22, 1);
    int64_t distance = pp_signed_bits(word, 15, 7) * 8;
    if (pp_bits(word, 23, 2) == OFFSET) {
        out->displacement = distance;
        move(word, loads, out);
        return PP_OP_COPY;
    }
    *(loads ? &out->writes : &out->reads) = with_zero(word, D);
    out->base = PP_NO_REGISTER;
    out->stack_step = (int32_t)(loads ? distance : -distance);
    if (pp_bits(word, 23, 2) != (loads ? AFTER : BEFORE))
        return PP_OP_UNKNOWN;
    return loads ? PP_OP_POP : PP_OP_PUSH;
}

static enum pp_operation with_memory(uint32_t word, Addr address, struct pp_instruction *out)
{
    enum { SWP = 8, LDAPR = 12 };
    out->base = (uint8_t)pp_bits(word, N, 5);
    out->size = (uint8_t)(1U << (word >> 30));
    if ((word & 0x3f000000) == 0x08000000)
        return exclusive(word, address, out);
    if ((word & 0xfe007fff) == 0xa8007bfd)
        return frame_record(word, out);
    if ((word & 0x3f200c00) == 0x38200000) {
        if (pp_bits(word, 12, 4) == LDAPR)
            return move(word, true, out);
        out->counts = pp_bits(word, 12, 4) != SWP;
        return atomic(with_zero(word, M), with_zero(word, D), out);
    }
    if ((word & 0x3f000000) == 0x39000000)
        out->displacement = (int64_t)pp_bits(word, 10, 12) << (word >> 30);
    else if ((word & 0x3f200c00) == 0x38000000)
        out->displacement = pp_signed_bits(word, 12, 9);
    else if ((word & 0x3f200c00) == 0x38200800 && with_zero(word, M))
        out->index = (uint8_t)pp_bits(word, M, 5);
    else
        return PP_OP_UNKNOWN;
    bool prefetches = word >> 30 == 3 && pp_bits(word, 23, 1);
    return prefetches ? PP_OP_UNKNOWN : move(word, pp_bits(word, 22, 2) != 0, out);
}

struct pp_instruction pp_decode(Addr address)
{
    struct pp_instruction out = {
        .next = address + 4, .base = PP_NO_REGISTER, .index = PP_NO_REGISTER};
    if (!pp_is_fixed_code(address))
        return out;
    uint32_t word = pp_instruction_at(address);
    if ((word & 0x9f00001f) == 0x90000010 && (out.target = pp_stub_at(address).slot))
        out.operation = PP_OP_JUMP_IMPORT;
    else if (pp_bits(word, 26, 3) == 5)
        out.operation = control(word, address, &out);
    else if (pp_bits(word, 26, 3) == 4)
        out.operation = with_constant(word, &out);
    else if (pp_bits(word, 25, 3) == 5)
        out.operation = with_registers(word, &out);
    else if (pp_bits(word, 25, 3) == 4)
        out.operation = with_memory(word, address, &out);
    return out;
}

/* To let another thread run between an exclusive load and its store would make that fail for ever.
 */
static bool is_within_exclusive(Addr address)
{
    enum { LONGEST = 4 };
    for (Addr at = address - 4; at >= address - (Addr)4 * LONGEST; at -= 4)
        if ((pp_instruction_at(at) & 0x3f800000) == 0x08000000)
            return pp_bits(pp_instruction_at(at), 22, 1);
    return false;
}

bool pp_may_be_branch(Addr address)
{
    return is_conditional(pp_instruction_at(address)) && pp_is_fixed_code(address) &&
           !is_within_exclusive(address);
}

bool pp_may_follow_call(Addr address)
{
    return pp_instruction_at(address - 4) >> 26 == 0x25;
}

bool pp_may_be_pause(Addr address)
{
    return address % 4 == 0 && is_pause(pp_instruction_at(address));
}

bool pp_is_frame_base(unsigned base)
{
    return base == PP_STACK_POINTER || base == PP_FRAME_POINTER;
}
