/* SPDX-License-Identifier: MIT */
#include "frame_rules.h"

#include "expression.h"

enum kind { UNCHANGED, UNDEFINED, AT_OFFSET, IS_OFFSET, IN_REGISTER, AT_EXPRESSION, IS_EXPRESSION };

enum instruction {
    NOP,
    ADVANCE_1 = 0x02,
    ADVANCE_2,
    ADVANCE_4,
    OFFSET_EXTENDED,
    RESTORE_EXTENDED,
    SET_UNDEFINED,
    SET_UNCHANGED,
    SET_REGISTER,
    REMEMBER,
    RECALL,
    BASE,
    BASE_REGISTER,
    BASE_OFFSET,
    BASE_EXPRESSION,
    EXPRESSION,
    OFFSET_SIGNED,
    BASE_SIGNED,
    BASE_OFFSET_SIGNED,
    VALUE_OFFSET,
    VALUE_OFFSET_SIGNED,
    VALUE_EXPRESSION,
    TOGGLE_SIGNING = 0x2d,
    ARGUMENTS_SIZE,
    /* These have an operand in their low bits. */
    ADVANCE = 0x40,
    OFFSET = 0x80,
    RESTORE = 0xc0,
};

static void set(struct pp_frame_rules *rules, uint64_t number, enum kind kind, uint64_t operand)
{
    if (number < PP_REGISTER_COUNT) {
        rules->kinds[number] = (uint8_t)kind;
        rules->operands[number] = (uintptr_t)operand;
    }
}

/* Checks its length, and returns where that lies. */
static uintptr_t skip_expression(struct pp_bytes *bytes)
{
    uintptr_t place = (uintptr_t)bytes->at;
    pp_take_bytes(bytes, pp_take_leb(bytes, false));
    return place;
}

static struct pp_bytes expression_at(uintptr_t place)
{
    struct pp_bytes bytes = {(const uint8_t *)place, (const uint8_t *)(place + INT32_MAX / 2),
                             false};
    return pp_take_bytes(&bytes, pp_take_leb(&bytes, false));
}

static bool set_base(struct pp_frame_rules *rules, uint8_t instruction, struct pp_bytes *bytes,
                     uint64_t unit)
{
    rules->base_expression = instruction == BASE_EXPRESSION ? skip_expression(bytes) : 0;
    uint64_t base =
        instruction == BASE || instruction == BASE_SIGNED || instruction == BASE_REGISTER
            ? pp_take_leb(bytes, false)
            : rules->base;
    if (instruction == BASE || instruction == BASE_OFFSET)
        rules->offset = (uintptr_t)pp_take_leb(bytes, false);
    if (instruction == BASE_SIGNED || instruction == BASE_OFFSET_SIGNED)
        rules->offset = (uintptr_t)(pp_take_leb(bytes, true) * unit);
    rules->base = (uint8_t)base;
    return base < PP_REGISTER_COUNT;
}

static bool set_register(struct pp_rules_workspace *work, uint8_t instruction, uint64_t number,
                         struct pp_bytes *bytes, uint64_t unit)
{
    struct pp_frame_rules *rules = &work->now;
    switch (instruction) {
    case OFFSET:
    case OFFSET_EXTENDED:
    case OFFSET_SIGNED:
        set(rules, number, AT_OFFSET, pp_take_leb(bytes, instruction == OFFSET_SIGNED) * unit);
        return true;
    case VALUE_OFFSET:
    case VALUE_OFFSET_SIGNED:
        set(rules, number, IS_OFFSET,
            pp_take_leb(bytes, instruction == VALUE_OFFSET_SIGNED) * unit);
        return true;
    case RESTORE:
    case RESTORE_EXTENDED:
        if (number < PP_REGISTER_COUNT)
            set(rules, number, work->common.kinds[number], work->common.operands[number]);
        return true;
    case SET_UNDEFINED:
    case SET_UNCHANGED:
        set(rules, number, instruction == SET_UNDEFINED ? UNDEFINED : UNCHANGED, 0);
        return true;
    case SET_REGISTER:
        set(rules, number, IN_REGISTER, pp_take_leb(bytes, false));
        return true;
    case EXPRESSION:
    case VALUE_EXPRESSION:
        set(rules, number, instruction == EXPRESSION ? AT_EXPRESSION : IS_EXPRESSION,
            skip_expression(bytes));
        return true;
    default:
        return instruction == ARGUMENTS_SIZE;
    }
}

/* Follows the instructions for the first `distance` bytes of the function. */
static bool follow(struct pp_rules_workspace *work, const struct pp_frame_entry *entry,
                   struct pp_bytes bytes, uint64_t distance)
{
    size_t remembered = 0;
    bool sound = true;
    for (uint64_t passed = 0; sound && bytes.at < bytes.end && passed <= distance;) {
        uint8_t byte = pp_take_byte(&bytes);
        uint8_t instruction = byte & RESTORE ? byte & RESTORE : byte;
        switch (instruction) {
        case NOP:
        case TOGGLE_SIGNING:
            break;
        case ADVANCE:
            passed += (byte & 0x3fU) * entry->code_unit;
            break;
        case ADVANCE_1:
        case ADVANCE_2:
        case ADVANCE_4:
            passed += pp_take_unsigned(&bytes, 1U << (instruction - ADVANCE_1)) * entry->code_unit;
            break;
        case REMEMBER:
            if ((sound = remembered < PP_REMEMBERED_RULES))
                work->remembered[remembered++] = work->now;
            break;
        case RECALL:
            if ((sound = remembered > 0))
                work->now = work->remembered[--remembered];
            break;
        case BASE:
        case BASE_REGISTER:
        case BASE_OFFSET:
        case BASE_EXPRESSION:
        case BASE_SIGNED:
        case BASE_OFFSET_SIGNED:
            sound = set_base(&work->now, instruction, &bytes, entry->data_unit);
            break;
        default:
            sound = set_register(work, instruction,
                                 byte & RESTORE ? byte & 0x3fU : pp_take_leb(&bytes, false), &bytes,
                                 entry->data_unit);
        }
    }
    return sound && !bytes.failed;
}

bool pp_find_rules(struct pp_rules_workspace *work, const struct pp_frame_entry *entry,
                   uintptr_t address)
{
    work->now = (struct pp_frame_rules){0};
    if (entry->return_register >= PP_REGISTER_COUNT ||
        !follow(work, entry, entry->common_rules, UINT64_MAX))
        return false;
    work->common = work->now;
    return follow(work, entry, entry->rules, address - entry->start);
}

static bool restore(enum kind kind, uintptr_t operand, uintptr_t frame,
                    const struct pp_registers *callee, struct pp_probe *stack, uintptr_t *value)
{
    if (kind == IN_REGISTER) {
        *value = callee->values[operand % PP_REGISTER_COUNT];
        return operand < PP_REGISTER_COUNT;
    }
    *value = kind == AT_OFFSET || kind == IS_OFFSET ? frame + operand : frame;
    if (kind >= AT_EXPRESSION && !pp_evaluate(expression_at(operand), callee, stack, value))
        return false;
    return kind == IS_OFFSET || kind == IS_EXPRESSION ||
           pp_probe_read(stack, *value, value, sizeof(*value));
}

enum pp_step pp_step_by_rules(struct pp_rules_workspace *work, const struct pp_frame_entry *entry,
                              const struct pp_frame_rules *rules, struct pp_registers *registers,
                              struct pp_probe *stack)
{
    if (rules->kinds[entry->return_register] == UNDEFINED)
        return PP_STEP_OUTERMOST;
    const struct pp_registers *callee = &work->callee;
    work->callee = *registers;
    uintptr_t frame = callee->values[rules->base] + rules->offset;
    if (rules->base_expression &&
        !pp_evaluate(expression_at(rules->base_expression), callee, stack, &frame))
        return PP_STEP_FAILED;
    registers->values[PP_STACK_POINTER] = frame;
    for (size_t i = 0; i < PP_REGISTER_COUNT; i++)
        if (rules->kinds[i] > UNDEFINED && !restore(rules->kinds[i], rules->operands[i], frame,
                                                    callee, stack, &registers->values[i]))
            return PP_STEP_FAILED;
    registers->pc = pp_plain_code_address(registers->values[entry->return_register]);
    registers->interrupted = entry->is_signal;
    return PP_STEP_CALLER;
}
