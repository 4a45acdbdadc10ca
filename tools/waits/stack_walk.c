/* SPDX-License-Identifier: MIT */
#include "stack_walk.h"

#include <dwarf.h>

#include "frame_pointer.h"
#include "plan/plan.h"

enum { REGISTERS = 32, PC = REGISTERS };

/* In the order of their bits in perf_event's mask. */
#if defined(__x86_64__)
static const int sampled[] = {BASE_POINTER, FRAME_POINTER, STACK_POINTER, PC};
static const uint64_t SAMPLED_MASK = 1 << 1 | 1 << 6 | 1 << 7 | 1 << 8;
#elif defined(__aarch64__)
static const int sampled[] = {FRAME_POINTER, RETURN_ADDRESS, STACK_POINTER, PC};
static const uint64_t SAMPLED_MASK = (uint64_t)0xf << 29;
#else
static const int sampled[] = {PC};
static const uint64_t SAMPLED_MASK = 0;
#endif

struct registers {
    uint64_t values[REGISTERS + 1];
    uint64_t known; /* a bit for each */
};

static void set(struct registers *registers, int number, uint64_t value)
{
    registers->values[number] = value;
    registers->known |= (uint64_t)1 << number;
}

static bool get(const struct registers *registers, uint64_t number, uint64_t *value)
{
    *value = number < REGISTERS ? registers->values[number] : 0;
    return number < REGISTERS && registers->known >> number & 1;
}

/* Unwind tables need no more than a base, offsets and loads. `is_value` is false for an address. */
static bool evaluate(const struct expression *expression, const struct registers *registers,
                     struct stack_copy *stack, uint64_t *value, bool *is_value)
{
    bool sound = expression->count > 0;
    for (const Dwarf_Op *op = expression->ops; sound && op < expression->ops + expression->count;
         op++) {
        if (op->atom == DW_OP_bregx || op->atom == DW_OP_regx) {
            sound = get(registers, op->number, value);
            *value += op->atom == DW_OP_bregx ? op->number2 : 0;
        } else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31) {
            sound = get(registers, op->atom - (unsigned)DW_OP_breg0, value);
            *value += op->number;
        } else if (op->atom == DW_OP_plus_uconst) {
            *value += op->number;
        } else if (op->atom == DW_OP_deref) {
            sound = stack_word(stack, *value, value);
        } else if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31 &&
                   op + 1 < expression->ops + expression->count && op[1].atom == DW_OP_minus) {
            *value -= op++->atom - (unsigned)DW_OP_lit0;
        } else {
            sound = op->atom == DW_OP_call_frame_cfa || op->atom == DW_OP_stack_value;
        }
        *is_value = op->atom == DW_OP_stack_value || op->atom == DW_OP_regx;
    }
    return sound;
}

enum step { STEP_FAILED, STEP_CALLER, STEP_OUTERMOST };

static enum step step_by_rule(struct registers *registers, struct stack_copy *stack,
                              const struct code_range *range, struct rule *rule)
{
    const struct expression *returns = &rule->saved[SAVED_RETURN_ADDRESS];
    if (!returns->count && returns->ops)
        return STEP_OUTERMOST;
    uint64_t frame = 0;
    bool is_value = false;
    if (!evaluate(&rule->frame_address, registers, stack, &frame, &is_value)) {
        if (get(registers, FRAME_POINTER, &frame) ||
            !(frame = find_frame_pointer(stack, range, rule, registers->values[STACK_POINTER])))
            return STEP_FAILED;
        set(registers, FRAME_POINTER, frame);
        if (!evaluate(&rule->frame_address, registers, stack, &frame, &is_value))
            return STEP_FAILED;
    }
    struct registers caller = {0};
    set(&caller, STACK_POINTER, frame);
    for (size_t i = 0; i < SAVED_REGISTERS; i++) {
        uint64_t value = frame;
        if (rule->saved[i].count ? evaluate(&rule->saved[i], registers, stack, &value, &is_value) &&
                                       (is_value || stack_word(stack, value, &value))
                                 : get(registers, (uint64_t)saved_registers[i], &value))
            set(&caller, i == SAVED_RETURN_ADDRESS ? PC : saved_registers[i], value);
    }
    *registers = caller;
    return caller.known >> PC & 1 ? STEP_CALLER : STEP_FAILED;
}

static enum step step_by_frame_pointer(struct registers *registers, struct stack_copy *stack)
{
    uint64_t frame;
    uint64_t saved[2];
    if (!get(registers, FRAME_POINTER, &frame) || frame < registers->values[STACK_POINTER] ||
        !stack_word(stack, frame, &saved[0]) || !stack_word(stack, frame + sizeof(long), &saved[1]))
        return STEP_FAILED;
    registers->known = 0;
    set(registers, STACK_POINTER, frame + 2 * sizeof(long));
    set(registers, FRAME_POINTER, saved[0]);
    set(registers, PC, saved[1]);
    return STEP_CALLER;
}

static bool is_return_address(const struct code_map *map, struct rule *rule, uint64_t pc)
{
    if (rule && !rule->ends_call)
        rule->ends_call = rule->is_signal || follows_call(map, pc) ? 1 : -1;
    return rule ? rule->ends_call > 0 : follows_call(map, pc);
}

/* A hooked function returns to a thunk, which pushes the real return address; see
 * lib/hooks/trampoline.S. */
static uint64_t real_return(struct code_map *map, uint64_t pc)
{
    const struct code_range *range = code_map_find(map, pc);
    uint8_t code[10];
    int32_t distance;
    uint64_t real;
    if (!range || !g_str_has_suffix(range->path, "/" PP_HOOKS_FILE) ||
        code_map_read(map, pc - 4, code, sizeof(code)) != sizeof(code) ||
        memcmp(code, "\xff\x54\x24\xf0\xff\x35", 6) != 0)
        return pc;
    memcpy(&distance, code + 6, sizeof(distance));
    return code_map_read(map, pc + 6 + (uint64_t)distance, &real, sizeof(real)) ? real : pc;
}

/* With `is_past`, the first frame is behind the instruction that it is in, as every caller is. */
static void walk_from(struct walk *walk, struct registers registers, struct stack_copy *stack,
                      bool is_past)
{
    enum step step = STEP_CALLER;
    bool returns = false;
    stack->map->walk++;
    for (walk->count = 0; step == STEP_CALLER && walk->count + 1 < PP_MAX_FRAMES;) {
        uint64_t pc = PP_CODE_ADDRESS(registers.values[PC]); /* without a signature */
        if (returns)
            pc = real_return(stack->map, pc);
        uint64_t sp = registers.values[STACK_POINTER];
        uint64_t place = pc - is_past;
        const struct code_range *range = code_map_find(stack->map, place);
        struct rule *rule =
            range && range->file ? code_file_rule(range->file, place - range->bias) : NULL;
        if (!range || (returns && !is_return_address(stack->map, rule, pc)))
            break;
        walk->codes[walk->count++] = PP_CODE(range->module, place - range->bias);
        walk->depth = sp - stack->address;
        /* Code that was interrupted may have no frame yet, and the pointer would skip its caller.
         */
        step = rule && rule->frame ? step_by_rule(&registers, stack, range, rule)
               : returns           ? step_by_frame_pointer(&registers, stack)
                                   : STEP_FAILED;
        is_past = returns = !(rule && rule->is_signal);
        if (step == STEP_CALLER && returns && registers.values[STACK_POINTER] < sp)
            step = STEP_FAILED;
    }
    if (walk->count && step != STEP_OUTERMOST)
        walk->codes[walk->count++] = PP_CODE_UNKNOWN_CALLERS;
}

void walk_sleeper(struct walk *walk, struct stack_copy *stack, uint64_t pc, bool in_system_call)
{
    struct registers registers = {0};
    set(&registers, PC, pc);
    set(&registers, STACK_POINTER, stack->address);
    walk_from(walk, registers, stack, in_system_call);
}

bool ask_for_stacks(struct perf_event_attr *event, uint32_t bytes)
{
    event->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    event->sample_regs_user = SAMPLED_MASK;
    event->sample_stack_user = bytes;
    return SAMPLED_MASK != 0;
}

void walk_sample(struct walk *walk, struct code_map *map, const uint64_t *fields)
{
    struct registers registers = {0};
    walk->count = 0;
    if (*fields++ != PERF_SAMPLE_REGS_ABI_64)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(sampled); i++)
        set(&registers, sampled[i], *fields++);
    /* The room, the bytes, and how many of them there were. */
    size_t room = (size_t)*fields++;
    struct stack_copy stack = {.map = map,
                               .address = registers.values[STACK_POINTER],
                               .bytes = (const uint8_t *)fields,
                               .size = room ? (size_t)fields[room / sizeof(*fields)] : 0};
    walk_from(walk, registers, &stack, false);
}
