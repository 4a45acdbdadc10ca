/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "paths.h"

#include "engine/calling_rules.h"
#include "vgtool/core/imports.h"

enum { MAX_STEPS = 192, MAX_DEPTH = 4, MAX_IMPORTS = 2, BUDGET = 1024 };
/* Every branch is a start, so the search must end soon. Optimised waits are short. */
enum { OPTIMISED_STEPS = 20, OPTIMISED_FORKS = 3, MAX_FORKS = 8 };
enum { FIRST_SLOT = PP_FLAGS + 1, PLACES = 64 };
/* Places on the stack go by their distance from the first stack pointer, or frame pointer. */
enum { NOWHERE = 0, FIRST_SP = 1 << 28, FIRST_FP = 1 << 29, REACH = 1 << 24 };

struct machine {
    int32_t points_to[PLACES];
    int32_t slots[PLACES];
    unsigned place_count;
    Addr returns[MAX_DEPTH];
    unsigned depth;
    unsigned imports;
    unsigned forks;
    bool has_frame; /* it has used a frame pointer, as unoptimised code does */
    uint64_t written;
};

static struct {
    struct pp_step path[MAX_STEPS];
    unsigned budget;
    Addr avoided;
    bool is_near_pause;
    pp_loop_visitor *visit;
    void *context;
} search;

/* 0 if there are too many. */
static unsigned slot_at(struct machine *machine, int32_t offset)
{
    unsigned place = FIRST_SLOT;
    while (place < machine->place_count && machine->slots[place] != offset)
        place++;
    if (place == PLACES || offset == NOWHERE)
        return 0;
    machine->slots[place] = offset;
    machine->place_count += place == machine->place_count;
    return place;
}

static int32_t moved(int32_t offset, int64_t distance)
{
    return offset != NOWHERE && distance > -REACH && distance < REACH && offset > REACH &&
                   offset < 2 * FIRST_FP
               ? offset + (int32_t)distance
               : NOWHERE;
}

/* Where on the stack its operand lies. */
static int32_t find_operand(struct machine *machine, struct pp_step *step)
{
    struct pp_instruction *instruction = &step->instruction;
    int32_t *sp = &machine->points_to[PP_STACK_POINTER];
    int32_t size = instruction->stack_step ? instruction->stack_step : 8;
    if (instruction->operation == PP_OP_PUSH) {
        instruction->stores = true;
        return *sp = moved(*sp, -size);
    }
    if (instruction->operation == PP_OP_POP || instruction->operation == PP_OP_LEAVE) {
        int32_t top =
            instruction->operation == PP_OP_POP ? *sp : machine->points_to[PP_FRAME_POINTER];
        instruction->loads = true;
        *sp = moved(top, size);
        return top;
    }
    if (!instruction->loads && !instruction->stores && instruction->operation != PP_OP_ADDRESS)
        return NOWHERE;
    if (instruction->index != PP_NO_REGISTER)
        step->reads |= BIT(instruction->index);
    if (instruction->base == PP_NO_REGISTER)
        return NOWHERE;
    step->reads |= BIT(instruction->base);
    return instruction->index == PP_NO_REGISTER && !instruction->is_atomic
               ? moved(machine->points_to[instruction->base], instruction->displacement)
               : NOWHERE;
}

/* False if it has an effect that others can see. */
static bool run_step(struct machine *machine, struct pp_step *step)
{
    const struct pp_instruction *instruction = &step->instruction;
    enum pp_operation operation = instruction->operation;
    step->reads = instruction->reads;
    step->writes = instruction->writes;
    int32_t operand = find_operand(machine, step);
    unsigned slot = instruction->loads || instruction->stores ? slot_at(machine, operand) : 0;
    if (!slot && ((instruction->stores && !instruction->is_atomic) ||
                  (instruction->loads && operand != NOWHERE)))
        return false;
    step->looks = instruction->loads && !slot;
    step->reads |= slot && instruction->loads ? BIT(slot) : 0;
    step->writes |= slot && instruction->stores ? BIT(slot) : 0;
    if (operation == PP_OP_JUMP_IMPORT || operation == PP_OP_CALL_IMPORT) {
        step->writes = PP_CALLER_SAVED;
        step->looks = true;
    }

    int32_t source = instruction->loads   ? (slot ? machine->points_to[slot] : NOWHERE)
                     : instruction->reads ? machine->points_to[__builtin_ctzll(instruction->reads)]
                                          : NOWHERE;
    bool copies = operation == PP_OP_COPY || (operation >= PP_OP_PUSH && operation <= PP_OP_LEAVE);
    int32_t result = copies                       ? source
                     : operation == PP_OP_ADDRESS ? operand
                     : operation == PP_OP_ADD     ? moved(source, instruction->constant)
                                                  : NOWHERE;
    for (uint64_t rest = step->writes; rest; rest &= rest - 1)
        machine->points_to[__builtin_ctzll(rest)] = result;

    step->reads &= ~BIT(PP_STACK_POINTER);
    step->writes &= ~BIT(PP_STACK_POINTER);
    step->changes = step->writes & ~(machine->depth ? PP_CALLEE_SAVED : 0);
    /* Most loops show at once that they get on: they change a value that they were given. */
    uint64_t gets_on = step->reads & step->changes & ~machine->written;
    bool may_count = search.is_near_pause && !step->looks &&
                     (operation == PP_OP_COMPUTE || operation == PP_OP_ADD);
    step->counter = may_count ? gets_on : 0;
    step->reads &= ~step->counter;
    step->writes &= ~step->counter;
    step->changes &= ~step->counter;
    machine->written |= step->writes;
    return gets_on == step->counter && machine->points_to[PP_STACK_POINTER] != NOWHERE;
}

/* By name, which is the same before and after the slot is bound. */
static bool is_idle_import(struct pp_step *step)
{
    const char *name = pp_import_name(step->instruction.target);
    if (!name)
        return false;
    step->looks = VG_(strcmp)(name, "pthread_spin_trylock") == 0 ||
                  VG_(strcmp)(name, "pthread_mutex_trylock") == 0;
    step->reads = step->looks ? BIT(PP_FIRST_ARGUMENT) : 0;
    return step->looks || pp_import_yields(name);
}

static bool carries_nothing(struct pp_step *first, const struct pp_step *end)
{
    uint64_t changed = 0;
    uint64_t counters = 0;
    bool is_atomic = false;
    for (const struct pp_step *step = first; step < end; step++) {
        changed |= step->changes;
        counters |= step->counter;
        is_atomic |= step->instruction.is_atomic;
    }
    uint64_t stale = changed;
    /* A compare-exchange may get its expected value anew at the end of the pass before. */
    for (const struct pp_step *step = first; step < end && is_atomic; step++)
        stale = step->reads & stale ? stale | step->changes : stale & ~step->writes;
    uint64_t seen = ~changed & ~counters & ~(BIT(FIRST_SLOT) - 1);
    bool decides = false;
    for (struct pp_step *step = first; step < end; step++) {
        if (step->reads & stale)
            return false;
        bool has_seen = step->looks || step->reads & seen;
        stale &= ~step->writes;
        seen = has_seen ? seen | step->writes : seen & ~step->writes;
        step->decides = has_seen && step->instruction.operation == PP_OP_BRANCH && !step->depth;
        decides |= step->decides;
    }
    return decides;
}

static void judge_loop(unsigned loop, unsigned count)
{
    struct pp_step *first = search.path + loop;
    const struct pp_step *end = search.path + count;
    bool pauses = false;
    bool counts = false;
    bool waits = false;
    unsigned counters = 0;
    /* Looking a name up is slow, so the loop must first pass without. */
    if (!carries_nothing(first, end))
        return;
    for (struct pp_step *step = search.path; step < end; step++) {
        if (pp_step_is_import(step) && !is_idle_import(step))
            return;
        counters += step->counter != 0;
        if (step < first)
            continue;
        pauses |= step->instruction.operation == PP_OP_PAUSE;
        counts |= step->instruction.counts;
        waits |= pp_step_is_import(step) || step->instruction.is_atomic ||
                 step->instruction.operation == PP_OP_YIELD;
    }
    if (counters > pauses)
        return;
    /* glibc's lock is a `lock dec`, with a loop of its own that waits until it may succeed. */
    unsigned decisions = 0;
    if (!carries_nothing(first, end))
        return;
    for (const struct pp_step *step = first; step < end; step++)
        decisions += step->decides;
    if (!counts || (pauses && decisions > 1 && end[-1].decides && end[-2].instruction.counts))
        search.visit(search.path, loop, count, waits || pauses, search.context);
}

/* Where the machine goes on after anything but a branch; 0 if that is not known. */
static Addr go_on(struct machine *machine, const struct pp_step *step)
{
    const struct pp_instruction *instruction = &step->instruction;
    int32_t *sp = &machine->points_to[PP_STACK_POINTER];
    if (pp_step_is_import(step) && ++machine->imports > MAX_IMPORTS)
        return 0;
    switch (instruction->operation) {
    case PP_OP_JUMP:
        return instruction->target;
    case PP_OP_CALL:
        if (machine->depth == MAX_DEPTH)
            return 0;
        *sp = moved(*sp, -PP_RETURN_POPS);
        machine->returns[machine->depth++] = instruction->next;
        return instruction->target;
    case PP_OP_RETURN:
    case PP_OP_JUMP_IMPORT:
        *sp = moved(*sp, PP_RETURN_POPS);
        return machine->depth ? machine->returns[--machine->depth] : 0;
    default:
        return instruction->next;
    }
}

/* Whether the path has come back to one of its steps, within one call of that step's function. */
static bool closes_loop(const struct machine *machine, Addr address, unsigned count)
{
    for (unsigned i = count; i-- && search.path[i].depth >= machine->depth;) {
        if (search.path[i].address != address)
            continue;
        if (!machine->depth && search.path[i].sp == machine->points_to[PP_STACK_POINTER])
            judge_loop(i, count);
        return true;
    }
    return false;
}

static void follow(struct machine machine, Addr address, unsigned count)
{
    for (; address && address != search.avoided && count < MAX_STEPS && search.budget; count++) {
        search.budget--;
        if (closes_loop(&machine, address, count))
            return;
        struct pp_step *step = &search.path[count];
        step->address = address;
        step->instruction = pp_decode(address);
        step->depth = machine.depth;
        step->sp = machine.points_to[PP_STACK_POINTER];
        if (step->instruction.operation == PP_OP_UNKNOWN || !run_step(&machine, step))
            return;
        machine.has_frame |=
            pp_is_frame_base(step->instruction.base) &&
            (step->instruction.base == PP_STACK_POINTER || step->instruction.displacement < 0);
        machine.forks += step->instruction.operation == PP_OP_BRANCH;
        if (machine.has_frame ? machine.forks > MAX_FORKS
                              : machine.forks > OPTIMISED_FORKS || count > OPTIMISED_STEPS)
            return;
        /* Backwards first, where loops are, before the budget is spent. */
        Addr ways[PP_MAX_WAYS];
        unsigned way_count = pp_list_ways(&step->instruction, ways);
        for (unsigned i = 0; i + 1 < way_count; i++)
            follow(machine, ways[i], count + 1);
        address = way_count ? ways[way_count - 1] : go_on(&machine, step);
    }
}

/* By its bytes, since most searches must end at the first counter. */
static bool is_near_pause(Addr address)
{
    enum { NEAR = 40 };
    if (!VG_(am_is_valid_for_client)(address - NEAR, 2 * (SizeT)NEAR, VKI_PROT_READ))
        return false;
    for (Addr at = address - NEAR; at < address + NEAR - 1; at++)
        if (pp_may_be_pause(at))
            return true;
    return false;
}

void pp_each_idle_loop(Addr start, Addr avoided, pp_loop_visitor *visit, void *context)
{
    search.budget = BUDGET;
    search.avoided = avoided;
    search.is_near_pause = is_near_pause(start);
    search.visit = visit;
    search.context = context;
    follow(
        (struct machine){
            .points_to = {[PP_STACK_POINTER] = FIRST_SP, [PP_FRAME_POINTER] = FIRST_FP},
            .place_count = FIRST_SLOT},
        start, 0);
}
