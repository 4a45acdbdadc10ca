/* SPDX-License-Identifier: MIT */
#include "flow.h"

#include "ending.h"
#include "engine/follow.h"
#include "engine/stack_switch.h"
#include "pointer_calls.h"
#include "regions.h"

static const struct firmware *image;
static struct block before_reset = {
    .taken.plain_to = NOWHERE, .passed.plain_to = NOWHERE, .calls = NOWHERE};

/* What the handlers have done since they interrupted the task. */
static struct {
    uint32_t stored_at;
    uint32_t loaded_at;
    bool has_set_stack;
} context;

PP_INLINE void count(const struct block *block, const struct way *way)
{
    cpu.cycles += way->cycles;
    cpu.instructions += block->count;
    cpu.traits |= block->traits;
    pp_stretch_add(way->stretch, 1);
}

static void sync_counters(struct pp_guest_thread *guest)
{
    guest->raw[PP_PRIMARY] = cpu.cycles;
    guest->raw[PP_SECONDARY] = cpu.instructions;
}

void flow_charge(uint32_t address, uint32_t cycles)
{
    cpu.cycles += cycles;
    if (pp_driver.counts_lines)
        pp_stretch_add(pp_stretch_for_costs(address), cycles);
}

static char *describe_place(uint32_t address)
{
    const char *name = function_around(address)->name;
    return g_strdup_printf("0x%08x, in %s", address, name ? name : "no function");
}

static G_GNUC_NORETURN void end_at_fault(uint32_t address, const char *what)
{
    end_in_failure("the firmware took %s at or just after %s. Does it use a device or memory that "
                   "the board lacks, or the FPU before enabling it? --qemu '-d int,guest_errors' "
                   "tells which, and --board chooses another board.",
                   what, describe_place(address));
}

static void note_new_stack(void)
{
    if (!cpu.level->outer || context.has_set_stack)
        return;
    context.has_set_stack = true;
    cpu.task->saved_at = context.stored_at;
}

/* Counts a block that has led to `next`, and returns the one to run. */
PP_INLINE struct block *finish(struct block *block, struct block *next)
{
    struct pp_guest_thread *guest = &cpu.task->guest;
    enum flow flow = block->last->flow;
    if (flow == FLOW_ON || block_runs_into(block, next)) {
        count(block, &block->passed);
        if (block->traits & TRAIT_SETS_STACK)
            note_new_stack();
        return flow == FLOW_ON && next->start == block->end ? block_sequel(block, next) : next;
    }
    count(block, &block->taken);
    guest->raw[PP_SECONDARY] = cpu.instructions;
    if (flow == FLOW_RETURN)
        pointer_check_return(block, next);
    else if (next->begins && (flow == FLOW_INDIRECT_CALL || flow == FLOW_INDIRECT_JUMP))
        pointer_note_call(block, next->begins);
    if (flow == FLOW_RETURN)
        pp_follow_return(next->start, 0, cpu.cycles, guest);
    else if (flow == FLOW_CALL)
        pp_follow_call(&block->callee->base, block->end, 0, cpu.cycles, guest);
    else if (flow == FLOW_INDIRECT_CALL && next->start != block->end)
        pp_follow_call(&(next->begins ? next->begins : function_around(next->start))->base,
                       block->end, 0, cpu.cycles, guest);
    else if (flow != FLOW_INDIRECT_CALL && next->begins)
        pp_follow_jump(&next->begins->base, block->end, 0, cpu.cycles, guest);
    return next;
}

/* The running level stops after `block`. A function that has returned must not hold what comes
 * now, so that much is finished at once. */
static void set_aside(struct block *block, bool may_have_faulted)
{
    struct level *level = cpu.level;
    struct pp_guest_thread *guest = &cpu.task->guest;
    level->goes_on_at = (uint32_t)pp_innermost_call(guest)->resume;
    level->unfinished = block;
    level->left = block->last->flow == FLOW_RETURN ? pointer_callee() : NULL;
    if (block->last->flow == FLOW_RETURN && !block->last->is_conditional && level->goes_on_at &&
        !may_have_faulted) {
        level->unfinished = NULL;
        count(block, &block->taken);
        pp_follow_return(level->goes_on_at, 0, cpu.cycles, guest);
    }
    cpu.traits |= block->traits;
}

static struct block *go_on(struct block *next)
{
    struct level *level = cpu.level;
    if (level->unfinished) {
        pointer_check_interrupt(level->unfinished, next);
        return finish(level->unfinished, next);
    }
    if (next->start != level->goes_on_at)
        pp_follow_return(next->start, 0, cpu.cycles, &cpu.task->guest);
    return next;
}

static struct block *switch_task(struct block *next)
{
    struct task *task = task_find(next, context.loaded_at);
    if (task) {
        task_resume(task);
        return go_on(next);
    }
    if (!task_start(next->start))
        end_in_failure("the firmware is past the limit of 1,024 tasks, at %s; end it earlier with "
                       "--iterations.",
                       describe_place(next->start));
    return next;
}

static void enter_handler(const struct block *next, uint32_t from, enum price price)
{
    struct function *handler = function_around(next->start);
    if (handler->handles_faults && !handler->handles_interrupts)
        end_at_fault(from, "a fault");
    pointer_check_handler(cpu.level->outer->left, handler);
    /* The firmware may have moved its vector table, and filled it at run time. */
    handler->handles_interrupts = handler->has_interrupted = true;
    pp_signal_enter_handler(&cpu.task->guest, next->start, 0);
    flow_charge(next->start, prices[price]);
}

static void interrupt(struct block *block, const struct block *next)
{
    set_aside(block, next->begins && next->begins->handles_faults);
    if (!cpu.level->outer)
        context.stored_at = context.loaded_at = context.has_set_stack = 0;
    if (block->traits & TRAIT_SETS_STACK)
        note_new_stack();
    level_push(cpu.level->unfinished ? block->last->address : cpu.level->goes_on_at);
    enter_handler(next, block->start, PRICE_INTERRUPT_ENTRY);
}

static bool is_handler(const struct block *block)
{
    return block->begins && (block->begins->handles_interrupts || block->begins->handles_faults);
}

/* `block` may be NULL. */
static bool calls_handler(const struct block *block, const struct block *next)
{
    if (!block || block->last->price == PRICE_TABLE_BRANCH)
        return false;
    enum flow flow = block->last->flow;
    return flow == FLOW_INDIRECT_CALL || flow == FLOW_INDIRECT_JUMP
               ? pointer_leads_to(block, next->begins)
               : block->callee == next->begins;
}

static struct block *leave_handler(const struct block *block, struct block *next)
{
    struct pp_guest_thread *guest = &cpu.task->guest;
    const struct level *outer = cpu.level->outer;
    bool may_switch = context.has_set_stack && !outer->outer;
    bool chains = is_handler(next) ? may_switch || !calls_handler(outer->unfinished, next)
                                   : (next->begins && !may_switch &&
                                      !level_may_go_on_with(cpu.task, outer, next));
    count(block, &block->taken);
    /* The processor saves the FPU's registers only once both sides have used it. */
    if (cpu.traits & outer->traits & TRAIT_FLOAT)
        flow_charge(block->last->address, 2 * prices[PRICE_FLOAT_CONTEXT]);
    if (!chains)
        flow_charge(block->last->address, prices[PRICE_INTERRUPT_RETURN]);
    if (chains)
        pointer_check_handler(pointer_callee(), function_around(next->start));
    sync_counters(guest);
    regions_leave_handler();
    pp_frames_pop_to(guest, cpu.level->boundary, true);
    if (chains) {
        cpu.traits = 0;
        enter_handler(next, block->start, PRICE_TAIL_CHAIN);
        return next;
    }
    level_pop();
    return may_switch ? switch_task(next) : go_on(next);
}

static bool is_in_handler_frames(uint32_t address)
{
    const struct pp_guest_thread *guest = &cpu.task->guest;
    const struct pp_function *function = &function_around(address)->base;
    for (uint32_t depth = guest->depth; depth > cpu.level->boundary; depth--)
        if (guest->frames[depth].function == function)
            return true;
    return false;
}

/* Mostly the handler returns, but it may leave that to a function, or use another register. */
static bool ends_handler(const struct block *block, const struct block *next)
{
    const struct pp_guest_thread *guest = &cpu.task->guest;
    enum flow flow = block->last->flow;
    if (flow != FLOW_RETURN && flow != FLOW_INDIRECT_JUMP)
        return false;
    bool is_outermost = pp_innermost_call(guest) <= &guest->frames[cpu.level->boundary + 1];
    if (flow == FLOW_RETURN && (is_outermost || pp_frame_ended_by_return(guest, next->start, 0)))
        return is_outermost;
    if (next->begins)
        return context.has_set_stack && !cpu.level->outer->outer && !is_handler(next);
    return (flow == FLOW_RETURN || is_outermost) && !is_in_handler_frames(next->start);
}

static bool is_interrupted(const struct block *block, const struct block *next)
{
    switch (block->last->flow) {
    case FLOW_ON:
        return true;
    case FLOW_BRANCH:
    case FLOW_CALL:
        return next->start != block->last->target;
    case FLOW_RETURN: {
        pp_address expected = pp_innermost_call(&cpu.task->guest)->resume;
        bool is_ordinary = expected && !(block->traits & TRAIT_LOADS_SP);
        return next->begins && next->start != expected && (is_ordinary || is_handler(next));
    }
    default:
        return is_handler(next) ? !calls_handler(block, next)
                                : next->begins && block->last->price == PRICE_TABLE_BRANCH;
    }
}

static void reset(const struct block *first)
{
    if (first->start != firmware_vector(image, VECTOR_RESET))
        end_in_failure("the board does not start from the firmware's vector table, at 0x%08x. Link "
                       "that at the start of the board's flash, or choose another with --board.",
                       image->vectors_at);
    task_start(first->start);
}

/* Unused vectors mostly share the handler of faults, which loops for ever. */
static void notice_dead_end(const struct block *block, const struct block *next)
{
    const struct level *outer = cpu.level->outer;
    if (next->start == block->start && block->last->flow == FLOW_BRANCH &&
        !block->last->is_conditional && function_around(block->start)->handles_faults)
        end_at_fault(outer->unfinished ? outer->unfinished->start : outer->goes_on_at,
                     "a fault, or an interrupt that has no handler,");
}

static PP_NOINLINE struct block *follow(struct block *block, struct block *next)
{
    if (PP_UNLIKELY(block == &before_reset)) {
        reset(next);
        return next;
    }
    if (block_runs_into(block, next))
        return finish(block, next);
    if (cpu.level->outer) {
        notice_dead_end(block, next);
        if (ends_handler(block, next))
            return leave_handler(block, next);
    }
    if (PP_UNLIKELY(is_interrupted(block, next))) {
        interrupt(block, next);
        return next;
    }
    if (PP_UNLIKELY(block->switches_stacks) && !cpu.level->outer) {
        set_aside(block, false);
        cpu.task->saved_at = context.stored_at;
        return switch_task(next);
    }
    return finish(block, next);
}

/* A plain call or return takes a short cut. */
static PP_NOINLINE void enter_block_slowly(struct block *next)
{
    struct block *block = cpu.block;
    bool calls = next->start == block->calls;
    bool returns = block->returns && next->start == cpu.task->guest.top->resume &&
                   !cpu.task->guest.top->by_jump;
    if (!calls && !returns) {
        cpu.block = follow(block, next);
        return;
    }
    struct pp_guest_thread *guest = &cpu.task->guest;
    cpu.block = next;
    count(block, &block->taken);
    guest->raw[PP_SECONDARY] = cpu.instructions;
    if (calls)
        pp_follow_call(&block->callee->base, block->end, 0, cpu.cycles, guest);
    else
        pp_follow_return(next->start, 0, cpu.cycles, guest);
}

void flow_enter_block(unsigned unused, void *block)
{
    (void)unused;
    struct block *next = block;
    const struct block *last = cpu.block;
    const struct way *way = next->start == last->taken.plain_to ? &last->taken : &last->passed;
    if (PP_UNLIKELY(next->start != way->plain_to)) {
        enter_block_slowly(next);
        return;
    }
    cpu.block = next;
    count(last, way);
}

void flow_cut_block(uint32_t address)
{
    cpu.block = block_prefix(cpu.block, address);
}

void flow_note_context(uint32_t address, bool loads)
{
    *(loads ? &context.loaded_at : &context.stored_at) = address;
}

void flow_start(const struct firmware *firmware)
{
    image = firmware;
    cpu.block = &before_reset;
    pp_driver.primary_divisor = 1;
    pp_driver.instruction_counter = PP_SECONDARY;
    pp_driver.has_secondary_counter = true;
    pp_driver.sync_counters = sync_counters;
}
