/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "decode.h"

#include "base/text.h"

enum { READ = 1, WRITE = 2, BOTH = 3 };
enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };
enum { ADD = 0, ADC = 2, SBB = 3, SUB = 5, XOR = 6, CMP = 7 };
enum { FLAGS = 1 << PP_FLAGS };

struct decoder {
    struct pp_instruction out;
    const uint8_t *at;
    uint8_t rex;
    bool is_short;
    bool is_locked;
    bool repeats;
    /* The two halves of ModRM; `other` is PP_NO_REGISTER for memory. */
    uint8_t reg;
    uint8_t other;
    bool is_relative;
};

static int64_t take(struct decoder *d, unsigned size)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < size; i++)
        value |= (uint64_t)*d->at++ << 8 * i;
    return (int64_t)(value << (64 - 8 * size)) >> (64 - 8 * size);
}

static int64_t take_constant(struct decoder *d, bool is_byte)
{
    return take(d, is_byte ? 1 : d->is_short ? 2 : 4);
}

static uint8_t extended(const struct decoder *d, unsigned number, unsigned bit)
{
    return (uint8_t)((number & 7) | (d->rex & bit ? 8 : 0));
}

/* Gives the middle field, which extends some opcodes. */
static unsigned take_operands(struct decoder *d)
{
    unsigned modrm = *d->at++;
    unsigned mode = modrm >> 6;
    unsigned base = modrm & 7;
    d->reg = extended(d, modrm >> 3, REX_R);
    d->other = mode == 3 ? extended(d, base, REX_B) : PP_NO_REGISTER;
    if (mode == 3)
        return d->reg & 7;
    d->is_relative = mode == 0 && base == PP_RBP;
    if (base == PP_RSP) {
        uint8_t index = extended(d, *d->at >> 3, REX_X);
        d->out.index = index == PP_RSP ? PP_NO_REGISTER : index;
        base = *d->at++ & 7;
    }
    bool has_base = mode != 0 || base != PP_RBP;
    if (has_base)
        d->out.base = extended(d, base, REX_B);
    if (mode != 0 || !has_base)
        d->out.displacement = take(d, mode == 1 ? 1 : 4);
    return d->reg & 7;
}

static void use(struct decoder *d, unsigned number, unsigned how, bool is_byte)
{
    if (number == PP_NO_REGISTER) {
        d->out.loads = how & READ;
        d->out.stores = how & WRITE;
        d->out.size = is_byte ? 1 : d->is_short ? 2 : d->rex & REX_W ? 8 : 4;
        return;
    }
    /* To write AH keeps AL, which may be what a loop counts in. */
    if (is_byte && !d->rex && number >= 4) {
        number -= 4;
        how |= READ;
    }
    d->out.reads |= how & READ ? 1U << number : 0;
    d->out.writes |= how & WRITE ? 1U << number : 0;
}

static enum pp_operation pair(struct decoder *d, unsigned reg, unsigned other, bool is_byte)
{
    take_operands(d);
    use(d, d->reg, reg, is_byte);
    use(d, d->other, other, is_byte);
    return PP_OP_COMPUTE;
}

static enum pp_operation sets_flags(struct decoder *d, unsigned kind)
{
    d->out.reads |= kind == ADC || kind == SBB ? FLAGS : 0;
    d->out.writes |= FLAGS;
    return PP_OP_COMPUTE;
}

static enum pp_operation arithmetic(struct decoder *d, unsigned opcode)
{
    unsigned kind = opcode >> 3;
    unsigned result = kind == CMP ? READ : BOTH;
    bool is_byte = !(opcode & 1);
    if (opcode & 4) {
        take_constant(d, is_byte);
        use(d, PP_RAX, result, false);
    } else {
        pair(d, opcode & 2 ? result : READ, opcode & 2 ? READ : result, is_byte);
        if ((kind == XOR || kind == SUB) && d->reg == d->other && !is_byte)
            d->out.reads = 0;
    }
    return sets_flags(d, kind);
}

static enum pp_operation arithmetic_with_constant(struct decoder *d, unsigned opcode)
{
    unsigned kind = take_operands(d);
    use(d, d->other, kind == CMP ? READ : BOTH, opcode == 0x80);
    d->out.constant = take_constant(d, opcode != 0x81) * (kind == SUB ? -1 : 1);
    sets_flags(d, kind);
    return (kind == ADD || kind == SUB) && d->rex & REX_W && d->other != PP_NO_REGISTER
               ? PP_OP_ADD
               : PP_OP_COMPUTE;
}

static enum pp_operation transfer(struct decoder *d, enum pp_operation operation, unsigned size)
{
    int64_t distance = take(d, size);
    d->out.target = (Addr)d->at + (Addr)distance;
    d->out.reads = operation == PP_OP_BRANCH ? FLAGS : 0;
    return operation;
}

static enum pp_operation two_byte_operation(struct decoder *d)
{
    unsigned opcode = *d->at++;
    switch (opcode) {
    case 0x05:
        d->out.writes = 1 << PP_RAX | 1 << PP_RCX | 1 << PP_R11;
        return pp_same_bytes(d->at - 7, "\xb8\x18\0\0\0", 5) ? PP_OP_YIELD : PP_OP_UNKNOWN;
    case 0x10: /* movups, movaps and movdqa, as of a timespec */
    case 0x11:
    case 0x28:
    case 0x29:
    case 0x6f:
    case 0x7f:
        take_operands(d);
        d->out.stores = opcode != 0x6f && opcode & 1 && d->other == PP_NO_REGISTER;
        d->out.moves_vector = true;
        return PP_OP_UNKNOWN;
    case 0x18: /* prefetch, endbr64 and nop */
    case 0x1e:
    case 0x1f:
        take_operands(d);
        return PP_OP_COMPUTE;
    case 0x40 ... 0x4f: /* cmov */
        d->out.reads = FLAGS;
        return pair(d, BOTH, READ, false);
    case 0x80 ... 0x8f:
        return transfer(d, PP_OP_BRANCH, 4);
    case 0x90 ... 0x9f: /* set */
        d->out.reads = FLAGS;
        return pair(d, 0, WRITE, true);
    case 0xae: /* fences */
        return *d->at++ >= 0xe8 && !d->repeats && !d->is_short ? PP_OP_COMPUTE : PP_OP_UNKNOWN;
    case 0xb0: /* cmpxchg */
    case 0xb1:
        pair(d, READ, BOTH, opcode == 0xb0);
        use(d, PP_RAX, BOTH, false);
        d->out.is_atomic = d->is_locked;
        return sets_flags(d, CMP);
    case 0xa3: /* bt and bts */
    case 0xab:
    case 0xba: {
        unsigned kind = take_operands(d);
        bool tests = opcode == 0xba ? kind == 4 : opcode == 0xa3;
        d->at += opcode == 0xba;
        use(d, d->reg, opcode == 0xba ? 0 : READ, false);
        use(d, d->other, tests ? READ : BOTH, false);
        d->out.is_atomic = d->is_locked;
        return sets_flags(d, CMP);
    }
    case 0xb6: /* movzx and movsx */
    case 0xb7:
    case 0xbe:
    case 0xbf:
        take_operands(d);
        use(d, d->reg, WRITE, false);
        use(d, d->other, READ, !(opcode & 1));
        d->out.size = opcode & 1 ? 2 : 1;
        return PP_OP_COMPUTE;
    default:
        return PP_OP_UNKNOWN;
    }
}

static enum pp_operation unary_operation(struct decoder *d, unsigned opcode)
{
    unsigned kind = take_operands(d);
    bool is_byte = !(opcode & 1);
    if (opcode == 0xff && (kind == 2 || kind == 4) && d->is_relative) {
        d->out.target = (Addr)d->at + (Addr)d->out.displacement;
        return kind == 2 ? PP_OP_CALL_IMPORT : PP_OP_JUMP_IMPORT;
    }
    d->out.calls_register = opcode == 0xff && kind == 2 && d->other != PP_NO_REGISTER;
    if (d->out.calls_register)
        use(d, d->other, READ, false);
    if (kind > (opcode >= 0xfe ? 1U : 3U))
        return PP_OP_UNKNOWN;
    bool tests = opcode < 0xfe && kind < 2;
    if (tests)
        take_constant(d, is_byte);
    use(d, d->other, tests ? READ : BOTH, is_byte);
    /* Of `not`, which leaves the flags alone. */
    return opcode < 0xfe && kind == 2 ? PP_OP_COMPUTE : sets_flags(d, CMP);
}

static enum pp_operation operation(struct decoder *d)
{
    unsigned opcode = *d->at++;
    bool is_byte = !(opcode & 1);
    if (opcode < 0x40 && (opcode & 7) < 6)
        return arithmetic(d, opcode);
    switch (opcode) {
    case 0x0f:
        return two_byte_operation(d);
    case 0x50 ... 0x5f:
        use(d, extended(d, opcode, REX_B), opcode < 0x58 ? READ : WRITE, false);
        return opcode < 0x58 ? PP_OP_PUSH : PP_OP_POP;
    case 0x63:
        d->rex &= (uint8_t)~REX_W; /* its source has 32 bits */
        return pair(d, WRITE, READ, false);
    case 0x70 ... 0x7f:
        return transfer(d, PP_OP_BRANCH, 1);
    case 0x80:
    case 0x81:
    case 0x83:
        return arithmetic_with_constant(d, opcode);
    case 0x84: /* test */
    case 0x85:
        pair(d, READ, READ, is_byte);
        return sets_flags(d, CMP);
    case 0x86: /* xchg */
    case 0x87:
        pair(d, BOTH, BOTH, is_byte);
        d->out.is_atomic = d->out.stores;
        return PP_OP_COMPUTE;
    case 0x88 ... 0x8b:
        pair(d, opcode & 2 ? WRITE : READ, opcode & 2 ? READ : WRITE, is_byte);
        return d->rex & REX_W && !is_byte ? PP_OP_COPY : PP_OP_COMPUTE;
    case 0x8d:
        pair(d, WRITE, 0, false);
        return PP_OP_ADDRESS;
    case 0x90:
        return d->rex ? PP_OP_UNKNOWN : d->repeats ? PP_OP_PAUSE : PP_OP_COMPUTE;
    case 0x98: /* cltq */
        use(d, PP_RAX, BOTH, false);
        return PP_OP_COMPUTE;
    case 0xa8: /* test */
    case 0xa9:
        take_constant(d, is_byte);
        use(d, PP_RAX, READ, false);
        return sets_flags(d, CMP);
    case 0xb0 ... 0xbf:
        use(d, extended(d, opcode, REX_B), WRITE, opcode < 0xb8);
        if (opcode >= 0xb8 && d->rex & REX_W)
            d->at += 8;
        else
            take_constant(d, opcode < 0xb8);
        return PP_OP_COMPUTE;
    case 0xc0: /* shifts */
    case 0xc1:
    case 0xd0:
    case 0xd1:
    case 0xd2:
    case 0xd3:
        d->out.reads = opcode >= 0xd2 ? 1 << PP_RCX : 0;
        pair(d, 0, BOTH, is_byte);
        d->at += opcode < 0xd0;
        return sets_flags(d, d->reg & 7);
    case 0xc3:
        return PP_OP_RETURN;
    case 0xc6:
    case 0xc7:
        pair(d, 0, WRITE, is_byte);
        take_constant(d, is_byte);
        return d->reg & 7 ? PP_OP_UNKNOWN : PP_OP_COMPUTE;
    case 0xc9:
        use(d, PP_RBP, WRITE, false);
        return PP_OP_LEAVE;
    case 0xe8:
        return transfer(d, PP_OP_CALL, 4);
    case 0xe9:
    case 0xeb:
        return transfer(d, PP_OP_JUMP, opcode == 0xe9 ? 4 : 1);
    case 0xf6:
    case 0xf7:
    case 0xfe:
    case 0xff:
        return unary_operation(d, opcode);
    default:
        return PP_OP_UNKNOWN;
    }
}

/* Unoptimised, clang chooses the memory order of an atomic operation with a table:
 *     sub $last, %eax; ja; mov n(%rbp), %rax
 *     lea table(%rip), %rcx; movslq (%rcx, %rax, 4), %rax; add %rcx, %rax; jmp *%rax
 * The second line is taken as one instruction. */
static bool take_switch(struct decoder *d)
{
    const uint8_t *code = d->at;
    if (code[0] != 0x48 || !pp_same_bytes(code, "\x48\x8d\x0d", 3) ||
        !pp_same_bytes(code + 7, "\x48\x63\x04\x81\x48\x01\xc8\xff\xe0", 9))
        return false;
    const uint8_t *bound = code - (pp_same_bytes(code - 4, "\x48\x8b\x45", 3) ? 13 : 16);
    if (!pp_same_bytes(bound, "\x83\xe8", 2) || bound[2] >= PP_MAX_WAYS ||
        !pp_same_bytes(bound + 3, "\x0f\x87", 2))
        return false;
    d->at += 3;
    d->out.operation = transfer(d, PP_OP_SWITCH, 4);
    d->out.constant = bound[2] + 1;
    d->out.reads = 1 << PP_RAX;
    d->out.writes = 1 << PP_RAX | 1 << PP_RCX | FLAGS;
    return VG_(am_is_valid_for_client)(d->out.target, sizeof(int32_t) * PP_MAX_WAYS, VKI_PROT_READ);
}

struct pp_instruction pp_decode(Addr address)
{
    enum { MOST_PREFIXES = 8 };
    struct decoder d = {.out = {.base = PP_NO_REGISTER, .index = PP_NO_REGISTER},
                        .at = (const uint8_t *)address};
    if (!pp_is_fixed_code(address))
        return d.out;
    if (take_switch(&d))
        return d.out;
    for (unsigned i = 0; i < MOST_PREFIXES; i++, d.at++) {
        if (*d.at == 0x66)
            d.is_short = true;
        else if (*d.at == 0xf0)
            d.is_locked = true;
        else if (*d.at == 0xf3)
            d.repeats = true;
        else if (*d.at != 0x2e && *d.at != 0x3e && *d.at != 0x64 && *d.at != 0xf2)
            break;
    }
    if (*d.at >> 4 == 4)
        d.rex = *d.at++;
    d.is_short &= !(d.rex & REX_W);
    d.out.operation = operation(&d);
    d.out.next = (Addr)d.at;
    if (d.is_relative)
        d.out.displacement += (int64_t)d.out.next;
    d.out.counts = d.is_locked && !d.out.is_atomic;
    d.out.is_atomic |= d.is_locked;
    return d.out;
}

bool pp_may_be_branch(Addr address)
{
    const uint8_t *code = (const uint8_t *)address;
    return code[0] >> 4 == 7 || (code[0] == 0x0f && code[1] >> 4 == 8);
}

bool pp_may_follow_call(Addr address)
{
    enum { CALL = 0xe8, CALL_INDIRECT = 0xff };
    const uint8_t *code = (const uint8_t *)address;
    return code[-5] == CALL || code[-6] == CALL_INDIRECT;
}

bool pp_may_be_pause(Addr address)
{
    const uint8_t *code = (const uint8_t *)address;
    return code[0] == 0xf3 && code[1] == 0x90;
}

bool pp_is_frame_base(unsigned base)
{
    return base == PP_RBP;
}
