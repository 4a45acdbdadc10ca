/* SPDX-License-Identifier: MIT */
#include "frame_pointer.h"

#ifdef __x86_64__
#include <dwarf.h>

enum { WORD = 8, VARIES = -1, LARGEST_FUNCTION = 1 << 20, CALL = 0xe8, JUMP = 0xe9 };

static int32_t number_at(const uint8_t *code)
{
    int32_t number;
    memcpy(&number, code, sizeof(number));
    return number;
}

/* Whether a hook's jump lies just before, in the place of a call. Its stub pushes and jumps. */
static bool follows_hook(const struct code_map *map, uint64_t after)
{
    enum { JUMP_BYTES = 5 };
    uint8_t code[12];
    uint8_t stub[8];
    if (code_map_read(map, after - sizeof(code), code, sizeof(code)) != sizeof(code))
        return false;
    for (size_t at = 0; at + JUMP_BYTES <= sizeof(code); at++)
        if (code[at] == JUMP &&
            code_map_read(map,
                          after - sizeof(code) + at + JUMP_BYTES +
                              (uint64_t)(int64_t)number_at(code + at + 1),
                          stub, sizeof(stub)) == sizeof(stub) &&
            memcmp(stub, "\xff\x35", 2) == 0 && memcmp(stub + 6, "\xff\x25", 2) == 0)
            return true;
    return false;
}

/* `target` is 0 for an indirect call. */
static bool read_call(const struct code_map *map, uint64_t after, uint64_t *target)
{
    uint8_t code[8];
    *target = 0;
    if (code_map_read(map, after - sizeof(code), code, sizeof(code)) != sizeof(code))
        return false;
    if (code[3] == CALL) {
        *target = after + (uint64_t)(int64_t)number_at(code + 4);
        return true;
    }
    for (size_t at = 1; at + 1 < sizeof(code); at++)
        if (code[at] == 0xff && (code[at + 1] & 0x38) == 0x10)
            return true;
    return follows_hook(map, after);
}

bool follows_call(const struct code_map *map, uint64_t address)
{
    return read_call(map, address, &(uint64_t){0});
}

/* The bytes that the registers pushed after the frame pointer take. */
static int64_t pushed_bytes(const struct rule *rule)
{
    static const int pushed[] = {3, 12, 13, 14, 15};
    int64_t bytes = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(pushed); i++) {
        struct expression saved;
        if (dwarf_frame_register(rule->frame, pushed[i], saved.room, &saved.ops, &saved.count) ==
                0 &&
            saved.count == 2 && saved.ops[1].atom == DW_OP_plus_uconst)
            bytes = MAX(bytes, -(int64_t)saved.ops[1].number - 2 * (int64_t)WORD);
    }
    return bytes;
}

/* sub or mov from a register to %rsp, an and of it, or a probe of one page after another. */
static bool varies_frame(const uint8_t *code)
{
    return ((code[0] | 4) == 0x4c && (code[1] == 0x29 || code[1] == 0x89) &&
            (code[2] & 0xc7) == 0xc4) ||
           (code[0] == 0x48 && (code[1] | 2) == 0x83 && code[2] == 0xe4) ||
           (memcmp(code, "\x48\x81\xec", 3) == 0 && number_at(code + 3) == 4096);
}

static int64_t reserved_bytes(const uint8_t *code)
{
    if (memcmp(code, "\x48\x83\xc4\x80", 4) == 0)
        return 128;
    if (memcmp(code, "\x48\x83\xec", 3) == 0)
        return code[3] < 128 ? code[3] : 0;
    return memcmp(code, "\x48\x81\xec", 3) == 0 ? MAX(number_at(code + 3), 0) : 0;
}

/* From the stack pointer up to the saved return address. The bytes are not decoded, so this is only
 * a candidate. */
static int64_t measure_frame(const struct code_map *map, const struct rule *rule, uint64_t start,
                             size_t size)
{
    enum { PROLOGUE = 128, LONGEST_INSTRUCTION = 16 };
    g_autofree uint8_t *code = g_malloc0(size + LONGEST_INSTRUCTION);
    const uint8_t *body = memmem(code, code_map_read(map, start, code, size), "\x48\x89\xe5", 3);
    int64_t reserved = 0;
    for (const uint8_t *at = body; at && at < code + size; at++) {
        if (varies_frame(at))
            return VARIES;
        if (!reserved && at < body + PROLOGUE)
            reserved = reserved_bytes(at);
    }
    return body ? PP_ROUND_UP(pushed_bytes(rule) + reserved, 2 * (int64_t)WORD) + WORD : VARIES;
}

/* Whether the code at `start` may hand over to `function`, as a stub or a tail call does. */
static bool may_jump_to(const struct code_map *map, uint64_t start, uint64_t function)
{
    enum { SHORT_JUMP = 0xeb, SEARCHED = 512 };
    uint8_t code[SEARCHED + sizeof(int32_t)] = {0};
    code_map_read(map, start, code, sizeof(code));
    for (int64_t at = 0; at < SEARCHED; at++) {
        int64_t distance = (int64_t)(function - start) - at;
        if ((code[at] == JUMP && number_at(code + at + 1) == distance - 5) ||
            (code[at] == SHORT_JUMP && (int8_t)code[at + 1] == distance - 2) ||
            (at < WORD && code[at] == 0xff && (code[at + 1] & 0x38) == 0x20))
            return true;
    }
    return false;
}

/* A frame may hold what is left of earlier calls, so only a single direct call is believed. */
static uint64_t search(struct stack_copy *stack, const struct code_range *range, uint64_t function,
                       uint64_t sp)
{
    enum { SEARCHED_WORDS = 8192 };
    static uint64_t words[SEARCHED_WORDS];
    size_t count = code_map_read(stack->map, sp, words, sizeof(words)) / WORD;
    uint64_t found = 0;
    stack->went_beyond = true;
    for (size_t i = 1; i < count; i += 2) {
        uint64_t target;
        if (words[i] < range->start || words[i] >= range->end ||
            !read_call(stack->map, words[i], &target) || target != function)
            continue;
        if (found)
            return 0;
        found = sp + (i - 1) * WORD;
    }
    return found;
}

uint64_t find_frame_pointer(struct stack_copy *stack, const struct code_range *range,
                            struct rule *rule, uint64_t sp)
{
    uint64_t end;
    if (!rule->frame_size)
        rule->frame_size = code_file_function(range->file, rule->address, &rule->function, &end)
                               ? measure_frame(stack->map, rule, range->bias + rule->function,
                                               (size_t)MIN(end - rule->function, LARGEST_FUNCTION))
                               : VARIES;
    uint64_t function = range->bias + rule->function;
    uint64_t slot = sp + (uint64_t)rule->frame_size;
    uint64_t caller;
    uint64_t target;
    if (rule->frame_size != VARIES && stack_word(stack, slot, &caller) &&
        read_call(stack->map, caller, &target) &&
        (!target || target == function || may_jump_to(stack->map, target, function)))
        return slot - WORD;
    return stack->stands_still ? search(stack, range, function, sp) : 0;
}

#else

bool follows_call(const struct code_map *map, uint64_t address)
{
    (void)map, (void)address;
    return true;
}

uint64_t find_frame_pointer(struct stack_copy *stack, const struct code_range *range,
                            struct rule *rule, uint64_t sp)
{
    (void)stack, (void)range, (void)rule, (void)sp;
    return 0;
}

#endif
