/* SPDX-License-Identifier: MIT */
#include "relocate.h"

#include <Zydis/Zydis.h>
#include <dwarf.h>
#include <string.h>

#include "subject.h"

/* What branches to an address. */
enum { BY_CALL = 1, BY_JUMP = 2, BY_CONDITION = 4, FROM_OWN_FUNCTION = 8 };

struct instruction {
    ZydisDecodedInstruction is;
    const uint8_t *bytes;
    uint64_t address;
    uint64_t next;
};

static bool decode(const uint8_t *bytes, size_t size, uint64_t address, struct instruction *into)
{
    static ZydisDecoder decoder;
    static bool is_ready;
    if (!is_ready)
        is_ready = ZYAN_SUCCESS(
            ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64));
    if (!size ||
        !ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, size, &into->is)))
        return false;
    into->bytes = bytes;
    into->address = address;
    into->next = address + into->is.length;
    return true;
}

static bool is_direct_branch(const struct instruction *each)
{
    return each->is.raw.imm[0].is_relative;
}

static uint64_t branch_target(const struct instruction *each)
{
    return each->next + (uint64_t)each->is.raw.imm[0].value.s;
}

static void note_branch(struct subject *subject, const struct entry *from,
                        const struct instruction *each)
{
    uint64_t target = branch_target(each);
    const struct entry *to = subject_entry(subject, target);
    if (!to || target - to->address >= PP_MOST_MOVED)
        return;
    unsigned kind = each->is.meta.category == ZYDIS_CATEGORY_CALL        ? BY_CALL
                    : each->is.meta.category == ZYDIS_CATEGORY_UNCOND_BR ? BY_JUMP
                                                                         : BY_CONDITION;
    if (to == from && kind != BY_CALL && each->address < from->address + from->size)
        kind |= FROM_OWN_FUNCTION;
    void *key = GSIZE_TO_POINTER(target);
    kind |= GPOINTER_TO_UINT(g_hash_table_lookup(subject->branch_targets, key));
    g_hash_table_insert(subject->branch_targets, key, GUINT_TO_POINTER(kind));
}

/* Of the whole file: one function may jump into another, as hand-written ones do. */
static unsigned branches_to(struct subject *subject, uint64_t address)
{
    if (!subject->branch_targets) {
        subject->branch_targets = g_hash_table_new(NULL, NULL);
        const struct entry *all = (const void *)subject->entries->data;
        for (guint i = 0; i < subject->entries->len; i++) {
            size_t size;
            const uint8_t *code = subject_code(subject, all[i].address, &size);
            if (i + 1 < subject->entries->len)
                size = (size_t)MIN(size, all[i + 1].address - all[i].address);
            struct instruction each;
            for (size_t at = 0; at < size;) {
                bool is_sound = decode(code + at, size - at, all[i].address + at, &each);
                if (is_sound && is_direct_branch(&each))
                    note_branch(subject, &all[i], &each);
                at += is_sound ? each.is.length : 1;
            }
        }
    }
    return GPOINTER_TO_UINT(
        g_hash_table_lookup(subject->branch_targets, GSIZE_TO_POINTER(address)));
}

/* Whether the return address lies at `offset` from the register, by its DWARF number. */
static bool returns_through(const struct rule *rule, uint64_t base, int64_t offset)
{
    const Dwarf_Op *op = rule->frame_address.ops;
    return rule->frame && rule->frame_address.count == 1 && op->atom == DW_OP_bregx &&
           op->number == base && (int64_t)op->number2 == offset + 8;
}

bool is_called(struct subject *subject, const struct entry *entry)
{
    const struct rule *rule = code_file_rule(subject->code, entry->address);
    if (rule->frame && (rule->is_signal || !rule->saved[SAVED_RETURN_ADDRESS].count ||
                        !returns_through(rule, STACK_POINTER, 0)))
        return false;
    /* The rare path of a function with no frame. */
    return entry->symbols->len ||
           (branches_to(subject, entry->address) & (BY_CALL | BY_CONDITION)) != BY_CONDITION;
}

static void put(struct pp_moved_code *moved, const void *bytes, size_t size)
{
    memcpy(moved->code + moved->code_size, bytes, size);
    moved->code_size += (uint8_t)size;
}

/* `start` is an instruction but for the distance that it ends in. */
static void put_reaching(struct pp_moved_code *moved, const void *start, size_t size,
                         uint64_t target)
{
    put(moved, start, size);
    moved->fixups[moved->fixup_count++] =
        (struct pp_fixup){target, moved->code_size, (uint8_t)(moved->code_size + 4)};
    moved->code_size += 4;
}

static void put_jump(struct pp_moved_code *moved, uint64_t target)
{
    put_reaching(moved, "\xe9", 1, target);
}

/* So that the callee returns into the function itself, which has unwind rules. */
static void put_return_address(struct pp_moved_code *moved, uint64_t address)
{
    put_reaching(moved, "\x50\x50\x48\x8d\x05", 5, address); /* push, push and lea, of %rax */
    put(moved, "\x48\x89\x44\x24\x08\x58", 6);               /* mov %rax, 8(%rsp); pop %rax */
}

static void put_copy(struct pp_moved_code *moved, const struct instruction *each)
{
    uint8_t start = moved->code_size;
    put(moved, each->bytes, each->is.length);
    if (each->is.attributes & ZYDIS_ATTRIB_IS_RELATIVE)
        moved->fixups[moved->fixup_count++] =
            (struct pp_fixup){each->next + (uint64_t)each->is.raw.disp.value,
                              (uint8_t)(start + each->is.raw.disp.offset), moved->code_size};
}

static bool is_from_stack_pointer(const ZydisDecodedInstruction *is)
{
    enum { REGISTER_ONLY = 3, STACK = 4 };
    return is->raw.modrm.mod != REGISTER_ONLY && is->raw.modrm.rm == STACK &&
           is->raw.sib.base == STACK && !is->raw.rex.B;
}

static const char *move_call(struct pp_moved_code *moved, const struct instruction *each)
{
    enum { CALL = 2 << 3, JUMP = 4 << 3 }; /* in the byte after the opcode */
    if (is_direct_branch(each) && branch_target(each) == each->next)
        return "it starts by taking its own address";
    if (!is_direct_branch(each) &&
        (moved->original_size < PP_JUMP_BYTES || is_from_stack_pointer(&each->is)))
        return "a call returns into its first five bytes";
    put_return_address(moved, each->next);
    if (is_direct_branch(each)) {
        put_jump(moved, branch_target(each));
        return NULL;
    }
    size_t start = moved->code_size;
    put_copy(moved, each);
    moved->code[start + each->is.raw.modrm.offset] ^= CALL | JUMP;
    return NULL;
}

static const char *move(struct pp_moved_code *moved, const struct instruction *each)
{
    enum { SHORT_CONDITIONS = 0x70, NEAR_CONDITIONS = 0x80 };
    unsigned family = each->is.opcode & 0xf0U;
    if (each->is.meta.category == ZYDIS_CATEGORY_CALL)
        return move_call(moved, each);
    if (!is_direct_branch(each))
        put_copy(moved, each);
    else if (each->is.mnemonic == ZYDIS_MNEMONIC_JMP)
        put_jump(moved, branch_target(each));
    else if (family == SHORT_CONDITIONS || family == NEAR_CONDITIONS)
        put_reaching(moved, (uint8_t[]){0x0f, (uint8_t)(NEAR_CONDITIONS | (each->is.opcode & 15))},
                     2, branch_target(each));
    else
        return "it starts with a branch that cannot be moved";
    return NULL;
}

static bool ends_flow(const struct instruction *each)
{
    return each->is.meta.category == ZYDIS_CATEGORY_RET ||
           each->is.meta.category == ZYDIS_CATEGORY_UNCOND_BR ||
           each->is.mnemonic == ZYDIS_MNEMONIC_UD2;
}

const char *move_start(struct subject *subject, const struct entry *entry,
                       struct pp_moved_code *moved)
{
    static const char too_short[] = "it is shorter than the five bytes of a jump";
    size_t size;
    const uint8_t *code = subject_code(subject, entry->address, &size);
    *moved = (struct pp_moved_code){0};
    if (subject_entry(subject, entry->address + PP_JUMP_BYTES - 1) != entry || size < PP_JUMP_BYTES)
        return too_short;
    for (bool has_ended = false; moved->original_size < PP_JUMP_BYTES;) {
        struct instruction each;
        size_t at = moved->original_size;
        if (!decode(code + at, size - at, entry->address + at, &each))
            return has_ended ? too_short : "it starts with an unknown instruction";
        moved->original_size += each.is.length;
        const char *problem = has_ended ? NULL : move(moved, &each);
        if (has_ended && each.is.mnemonic != ZYDIS_MNEMONIC_NOP &&
            each.is.mnemonic != ZYDIS_MNEMONIC_INT3)
            problem = at < entry->size ? "a jump leads into its first five bytes" : too_short;
        if (problem)
            return problem;
        has_ended |= ends_flow(&each);
    }
    put_jump(moved, entry->address + moved->original_size);
    memcpy(moved->original, code, moved->original_size);
    for (uint64_t at = 1; at < PP_JUMP_BYTES; at++)
        if (branches_to(subject, entry->address + at))
            return "a jump leads into its first five bytes";
    return branches_to(subject, entry->address) & FROM_OWN_FUNCTION
               ? "it loops back to its first byte"
               : NULL;
}

/* A `mov` into a register from the stack. */
static bool may_take_return_address(const ZydisDecodedInstruction *is, uint64_t *base,
                                    int64_t *offset)
{
    enum { LOAD = 0x8b, FRAME = 5, NO_INDEX = 4 };
    bool is_load = is->mnemonic == ZYDIS_MNEMONIC_MOV && is->opcode == LOAD && is->raw.rex.W;
    bool from_frame = is_load && is->raw.modrm.mod == 1 && is->raw.modrm.rm == FRAME &&
                      !is->raw.rex.B && is->raw.disp.value == 8;
    *base = from_frame ? FRAME_POINTER : STACK_POINTER;
    *offset = is->raw.disp.value;
    return from_frame || (is_load && is_from_stack_pointer(is) && is->raw.sib.index == NO_INDEX &&
                          !is->raw.rex.X);
}

const char *check_return(struct subject *subject, const struct entry *entry)
{
    static const char *const unwinders[] = {"_Unwind_*", "__morestack*", "__x86_*_thunk*",
                                            "vfork",     "clone",        "backtrace"};
    FOR_EACH (const char, symbol, entry->symbols)
        for (size_t i = 0; i < G_N_ELEMENTS(unwinders); i++)
            if (g_pattern_match_simple(unwinders[i], symbol))
                return "it works on the stack of its caller";
    size_t size;
    const uint8_t *code = subject_code(subject, entry->address, &size);
    size = (size_t)MIN(size, entry->size);
    struct instruction each;
    for (size_t at = 0; decode(code + at, size - at, entry->address + at, &each);
         at += each.is.length) {
        uint64_t base;
        int64_t offset;
        if (may_take_return_address(&each.is, &base, &offset) &&
            returns_through(code_file_rule(subject->code, each.address), base, offset))
            return "it reads its own return address";
    }
    return NULL;
}
