/* SPDX-License-Identifier: MIT */
#include "line_table.h"

#include <dwarf.h>

#include "tools/report/util/spans.h"

struct line_table {
    GArray *sequences; /* struct span; the item is a GArray of struct line_row */
};

/* Past the end, all reads give 0. */
struct input {
    const uint8_t *at;
    const uint8_t *end;
    bool big_endian;
};

struct header {
    uint64_t instruction_size;
    int line_base;
    unsigned line_range;
    unsigned first_special;
    struct input operand_counts;
};

static struct input take(struct input *input, uint64_t size)
{
    struct input part = *input;
    part.end = input->at += MIN(size, (uint64_t)(input->end - input->at));
    return part;
}

static uint64_t read_fixed(struct input *input, uint64_t size)
{
    struct input bytes = take(input, MIN(size, sizeof(uint64_t)));
    uint64_t value = 0;
    for (unsigned shift = 0; bytes.at < bytes.end; bytes.at++, shift += 8)
        value = input->big_endian ? value << 8 | *bytes.at : value | (uint64_t)*bytes.at << shift;
    return value;
}

static uint64_t read_leb128(struct input *input, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = read_fixed(input, 1);
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return is_signed && byte & 0x40 ? value | UINT64_MAX << shift << 7 : value;
    }
    return value;
}

/* Leaves `input` around the instructions. */
static bool read_header(struct input *input, struct header *header)
{
    uint64_t length = read_fixed(input, 4);
    bool is_wide = length == UINT32_MAX;
    *input = take(input, is_wide ? read_fixed(input, 8) : length);
    uint64_t version = read_fixed(input, 2);
    take(input, version >= 5 ? 2 : 0); /* the sizes of addresses */
    struct input fields = take(input, read_fixed(input, is_wide ? 8 : 4));
    header->instruction_size = read_fixed(&fields, 1);
    take(&fields, version >= 4 ? 2 : 1); /* operations in a bundle, and is_stmt */
    header->line_base = (int)(read_fixed(&fields, 1) ^ 0x80) - 0x80;
    header->line_range = (unsigned)read_fixed(&fields, 1);
    header->first_special = (unsigned)read_fixed(&fields, 1);
    header->operand_counts = fields;
    return version >= 2 && version <= 5 && header->line_range;
}

enum effect { NO_ROW, ROW, END_OF_SEQUENCE };

static enum effect run_extended(struct input *input, struct line_row *state)
{
    struct input operands = take(input, read_leb128(input, false));
    uint64_t opcode = read_fixed(&operands, 1);
    if (opcode == DW_LNE_set_address)
        state->address = read_fixed(&operands, sizeof(uint64_t));
    return opcode == DW_LNE_end_sequence ? END_OF_SEQUENCE : NO_ROW;
}

static void skip_operands(struct input *input, const struct header *header, unsigned opcode)
{
    struct input counts = header->operand_counts;
    take(&counts, opcode - 1);
    for (uint64_t left = read_fixed(&counts, 1); left; left--)
        read_leb128(input, false);
}

static enum effect run_one(struct input *input, const struct header *header, struct line_row *state)
{
    unsigned opcode = (unsigned)read_fixed(input, 1);
    if (opcode >= header->first_special) {
        opcode -= header->first_special;
        state->address += opcode / header->line_range * header->instruction_size;
        state->line += (uint32_t)header->line_base + opcode % header->line_range;
        return ROW;
    }
    switch (opcode) {
    case 0:
        return run_extended(input, state);
    case DW_LNS_copy:
        return ROW;
    case DW_LNS_advance_pc:
        state->address += read_leb128(input, false) * header->instruction_size;
        break;
    case DW_LNS_advance_line:
        state->line += (uint32_t)read_leb128(input, true);
        break;
    case DW_LNS_set_file:
        state->file = (uint32_t)read_leb128(input, false);
        break;
    case DW_LNS_const_add_pc:
        state->address +=
            (UINT8_MAX - header->first_special) / header->line_range * header->instruction_size;
        break;
    case DW_LNS_fixed_advance_pc:
        state->address += read_fixed(input, 2);
        break;
    default:
        skip_operands(input, header, opcode);
    }
    return NO_ROW;
}

static void read_sequence(struct input *input, const struct header *header, GArray *sequences)
{
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(struct line_row));
    struct line_row state = {.file = 1, .line = 1};
    enum effect effect = NO_ROW;
    while (effect != END_OF_SEQUENCE && input->at < input->end)
        if ((effect = run_one(input, header, &state)) == ROW)
            g_array_append_val(rows, state);
    uint64_t start = rows->len ? g_array_index(rows, struct line_row, 0).address : 0;
    if (effect == END_OF_SEQUENCE && start && start < state.address) {
        struct span span = {.start = start, .end = state.address, .item = g_steal_pointer(&rows)};
        g_array_append_val(sequences, span);
    }
}

struct line_table *line_table_read(const uint8_t *program, size_t size, bool big_endian)
{
    struct line_table *table = g_new(struct line_table, 1);
    table->sequences = g_array_new(false, false, sizeof(struct span));
    struct input input = {program, program + size, big_endian};
    struct header header;
    if (read_header(&input, &header))
        while (input.at < input.end)
            read_sequence(&input, &header, table->sequences);
    spans_sort(table->sequences, NULL);
    return table;
}

const struct line_row *line_table_find(const struct line_table *table, uint64_t address)
{
    const GArray *rows = spans_find(table->sequences, address);
    if (!rows)
        return NULL;
    const struct line_row *found = (const void *)rows->data;
    for (guint count = rows->len; count > 1; count -= count / 2)
        if (found[count / 2].address <= address)
            found += count / 2;
    return found;
}
