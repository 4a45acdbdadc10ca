/* SPDX-License-Identifier: MIT */
#include "arm_tables.h"

#include "byte_reader.h"

enum { SP = 13, LR = 14, PC = 15, CANNOT_UNWIND = 1, FINISH = 0xb0, MAX_WORDS = 8 };

static uintptr_t follow_offset(const uint32_t *place)
{
    return (uintptr_t)place + (uintptr_t)pp_extend_sign(*place & INT32_MAX, 31);
}

/* Gathers an entry's instructions, which are stored from the top byte of each word down. */
static struct pp_bytes gather(const uint32_t *entry, uint32_t words[MAX_WORDS])
{
    struct pp_probe probe = {0};
    uintptr_t place = *entry >> 31 ? (uintptr_t)entry : follow_offset(entry);
    uint32_t first = 0;
    bool sound = pp_probe_read(&probe, place, &first, sizeof(first));
    bool is_compact = first >> 31;
    if (!is_compact)
        sound = pp_probe_read(&probe, place += sizeof(first), &first, sizeof(first));
    size_t skipped = is_compact && first >> 24 & 0x0f ? 2 : 1;
    size_t count = 1 + (!is_compact ? first >> 24 : skipped == 2 ? first >> 16 & 0xff : 0);
    if (!sound || count > MAX_WORDS || !pp_probe_read(&probe, place, words, count * sizeof(first)))
        return (struct pp_bytes){.failed = true};
    for (size_t i = 0; i < count; i++)
        words[i] = __builtin_bswap32(words[i]);
    return (struct pp_bytes){(const uint8_t *)words + skipped, (const uint8_t *)(words + count),
                             false};
}

static bool pop(uintptr_t *values, unsigned mask, struct pp_probe *stack)
{
    uintptr_t sp = values[SP];
    for (unsigned i = 0; i <= PC; i++) {
        if (mask >> i & 1 && !pp_probe_read(stack, sp, &values[i], sizeof(sp)))
            return false;
        sp += mask >> i & 1 ? sizeof(sp) : 0;
    }
    if (!(mask >> SP & 1))
        values[SP] = sp;
    return mask != 0;
}

static bool execute(uint8_t code, struct pp_bytes *rest, uintptr_t *values, struct pp_probe *stack)
{
    unsigned low = code & 0x0fU;
    if (code >> 4 == 0x8)
        return pop(values, (low << 8 | pp_take_byte(rest)) << 4, stack);
    if (code >> 4 == 0xa)
        return pop(values, ((2U << low % 8) - 1) << 4 | low / 8 << LR, stack);
    if (code == 0xb1)
        return pop(values, pp_take_byte(rest) & 0x0fU, stack);
    if (code < 0x40)
        values[SP] += 4U * code + 4;
    else if (code < 0x80)
        values[SP] -= 4U * (code - 0x40U) + 4;
    else if (code >> 4 == 0x9)
        values[SP] = values[low];
    else if (code == 0xb2)
        values[SP] += 0x204 + 4 * (uintptr_t)pp_take_leb(rest, false);
    else if (code == 0xb3 || code == 0xc8 || code == 0xc9) /* floating-point registers */
        values[SP] += 8 * (pp_take_byte(rest) & 0x0fU) + (code == 0xb3 ? 12 : 8);
    else if (code >> 3 == 0x17 || code >> 3 == 0x1a)
        values[SP] += 8 * (low % 8) + (code >> 3 == 0x17 ? 12 : 8);
    else
        return false;
    return true;
}

enum pp_step pp_step_by_arm_table(const struct pp_object *object, uintptr_t address,
                                  struct pp_registers *registers, struct pp_probe *stack,
                                  uintptr_t *function)
{
    const ElfW(Phdr) *segment = pp_object_segment(object, PT_ARM_EXIDX, 0);
    if (!segment)
        return PP_STEP_FAILED;
    const uint32_t(*table)[2] = (const void *)(object->bias + segment->p_vaddr);
    size_t low = 0;
    for (size_t high = segment->p_memsz / sizeof(*table); low < high;) {
        size_t middle = low + (high - low) / 2;
        if (follow_offset(table[middle]) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0 || table[low - 1][1] == CANNOT_UNWIND)
        return PP_STEP_FAILED;
    *function = follow_offset(table[low - 1]);
    uint32_t words[MAX_WORDS];
    struct pp_bytes codes = gather(&table[low - 1][1], words);
    uintptr_t *values = registers->values;
    values[PC] = 0;
    for (uint8_t code; codes.at < codes.end && (code = pp_take_byte(&codes)) != FINISH;)
        if (!execute(code, &codes, values, stack))
            return PP_STEP_FAILED;
    registers->pc = values[PC] ? values[PC] : values[LR];
    registers->interrupted = false;
    return codes.failed ? PP_STEP_FAILED : PP_STEP_CALLER;
}
