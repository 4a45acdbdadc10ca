/* SPDX-License-Identifier: MIT */
#include "expression.h"

enum operation {
    DEREF = 0x06,
    FIRST_CONSTANT = 0x08, /* unsigned and signed, of 1, 2, 4 and 8 bytes */
    CONSTANT_ULEB = 0x10,
    CONSTANT_SLEB = 0x11,
    DROP = 0x13,
    AND = 0x1a,
    MINUS = 0x1c,
    MULTIPLY = 0x1e,
    PLUS = 0x22,
    PLUS_CONSTANT = 0x23,
    SHIFT_LEFT = 0x24,
    AT_LEAST = 0x2a,
    FIRST_LITERAL = 0x30,
    FIRST_BASE_REGISTER = 0x70,
};

enum { DEPTH = 8, LITERALS = 32 };

/* False unless the operation only pushes a value. */
static bool operand(uint8_t operation, struct pp_bytes *bytes, const struct pp_registers *registers,
                    uintptr_t *value)
{
    if (operation >= FIRST_LITERAL && operation < FIRST_LITERAL + LITERALS) {
        *value = (uintptr_t)(operation - FIRST_LITERAL);
    } else if (operation >= FIRST_BASE_REGISTER &&
               operation < FIRST_BASE_REGISTER + PP_REGISTER_COUNT) {
        *value = registers->values[operation - FIRST_BASE_REGISTER] +
                 (uintptr_t)pp_take_leb(bytes, true);
    } else if (operation == CONSTANT_ULEB || operation == CONSTANT_SLEB) {
        *value = (uintptr_t)pp_take_leb(bytes, operation == CONSTANT_SLEB);
    } else if (operation >= FIRST_CONSTANT && operation < CONSTANT_ULEB) {
        unsigned size = 1U << (operation - FIRST_CONSTANT) / 2;
        *value =
            (uintptr_t)pp_extend_sign(pp_take_unsigned(bytes, size), operation % 2 ? 8 * size : 64);
    } else {
        return false;
    }
    return true;
}

static bool combine(uint8_t operation, uintptr_t *left, uintptr_t right)
{
    switch (operation) {
    case AND:
        *left &= right;
        return true;
    case MINUS:
        *left -= right;
        return true;
    case MULTIPLY:
        *left *= right;
        return true;
    case PLUS:
        *left += right;
        return true;
    case SHIFT_LEFT:
        *left <<= right % (8 * sizeof(right));
        return true;
    case AT_LEAST:
        *left = (intptr_t)*left >= (intptr_t)right;
        return true;
    default:
        return operation == DROP;
    }
}

bool pp_evaluate(struct pp_bytes expression, const struct pp_registers *registers,
                 struct pp_probe *memory, uintptr_t *value)
{
    uintptr_t stack[DEPTH + 1] = {*value};
    size_t top = 0;
    for (bool sound = true; expression.at < expression.end;) {
        uint8_t operation = pp_take_byte(&expression);
        if (operand(operation, &expression, registers, &stack[top + 1]))
            sound = ++top < DEPTH;
        else if (operation == DEREF)
            sound = pp_probe_read(memory, stack[top], &stack[top], sizeof(stack[top]));
        else if (operation == PLUS_CONSTANT)
            stack[top] += (uintptr_t)pp_take_leb(&expression, false);
        else if ((sound = top > 0 && combine(operation, &stack[top - 1], stack[top])))
            top--;
        if (!sound)
            return false;
    }
    *value = stack[top];
    return !expression.failed;
}
