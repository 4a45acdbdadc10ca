/* SPDX-License-Identifier: MIT */
#include "engine_guest.h"

#include <stdlib.h>

#include "engine/fibers.h"
#include "engine/follow.h"
#include "engine/stack_switch.h"

enum { FUNCTION_SIZE = 4096, STACKS = 4, STACK_SIZE = 1 << 20, SIGNAL_RETURNER = 1023 };

/* Above 32 bits. */
static const pp_address code_start = 0x500000000;
static const pp_address stacks_start = 0x7f0000000000;

struct guest guest;

static struct guest_stack stacks[STACKS];
static unsigned stack_count;
static struct guest_node *nodes[PP_MAX_PATHS];
/* A program never frees its trees, so they stay reachable here too. */
static struct pp_tree *old_trees;
static size_t old_tree_count;

void *pp_driver_allocate(size_t count, size_t size)
{
    return calloc(count, size);
}

void *pp_driver_resize(void *memory, size_t size)
{
    return realloc(memory, size);
}

void pp_driver_free(void *memory)
{
    free(memory);
}

pp_address guest_address(unsigned function, unsigned place)
{
    return code_start + (pp_address)function * FUNCTION_SIZE + 4 * (pp_address)place;
}

static pp_code code_at(pp_address address)
{
    return PP_CODE(1, address - code_start);
}

pp_code guest_call_site(unsigned function, unsigned place)
{
    return code_at(guest_address(function, place) - 1);
}

static struct pp_function *function_containing(pp_address address)
{
    return &guest.functions[(address - code_start) / FUNCTION_SIZE];
}

static struct pp_function *function_jumped_to(pp_address address)
{
    return address % FUNCTION_SIZE ? NULL : function_containing(address);
}

static void sync_counters(struct pp_guest_thread *thread)
{
    thread->raw[PP_PRIMARY] = guest.clock;
}

static bool region_entered(struct pp_guest_thread *thread, struct pp_function *function)
{
    return thread->top->function == function;
}

static void region_left(struct pp_guest_thread *thread, struct pp_function *function, bool returned)
{
    if (thread->top->function == function)
        ++*(returned ? &guest.regions_returned : &guest.regions_abandoned);
}

static struct pp_tree_node *make_node(struct pp_tree *tree, uint32_t parent, pp_code function,
                                      pp_code call_site)
{
    struct guest_node *node = nodes[tree->node_count] = calloc(1, sizeof(*node));
    node->record.function = function;
    node->record.parent = parent;
    node->record.index = tree->node_count;
    node->call_site = call_site;
    return &node->record;
}

const struct guest_node *guest_node(uint32_t index)
{
    return nodes[index];
}

static struct guest_frame *top(void)
{
    return &guest.stack->frames[guest.stack->depth];
}

/* What the driver can tell of a stack pointer. */
static pp_address seen(pp_address sp)
{
    return PP_HAS_STACK_POINTER ? sp : 0;
}

static pp_address entry_sp(const struct guest_frame *frame)
{
    return frame->sp - PP_RETURN_POPS;
}

static pp_address body_sp(const struct guest_frame *frame)
{
    return entry_sp(frame) - guest.frame_size;
}

struct guest_stack *guest_new_stack(unsigned function)
{
    struct guest_stack *stack = &stacks[stack_count++];
    stack->depth = 0;
    stack->frames[0] = (struct guest_frame){function, guest_address(SIGNAL_RETURNER, 2),
                                            stacks_start + (pp_address)stack_count * STACK_SIZE};
    stack->frames[1].resume = guest_address(function, 0);
    stack->frames[1].sp = entry_sp(&stack->frames[0]);
    return stack;
}

int guest_set_up(void **state)
{
    (void)state;
    pp_driver = (struct pp_driver){
        .primary_divisor = 1,
        .function_called = function_containing,
        .function_jumped_to = function_jumped_to,
        .function_containing = function_containing,
        .code_at = code_at,
        .sync_counters = sync_counters,
        .region_entered = region_entered,
        .region_left = region_left,
    };
    guest = (struct guest){.frame_size = 64, .clock = 1000};
    for (unsigned i = 0; i < GUEST_FUNCTIONS; i++)
        guest.functions[i].code = code_at(guest_address(i, 0));
    stack_count = 0;
    guest.stack = guest_new_stack(0);
    pp_guest_thread_init(&guest.thread);
    pp_follow_call(&guest.functions[0], top()->resume, seen(entry_sp(top())), guest.clock,
                   &guest.thread);
    return 0;
}

int guest_tear_down(void **state)
{
    (void)state;
    for (uint32_t i = 0; i < guest.tree.node_count; i++)
        free(nodes[i]);
    PP_RESIZE(old_trees, old_tree_count + 1);
    old_trees[old_tree_count++] = guest.tree;
    pp_guest_thread_free(&guest.thread);
    pp_fibers_forget();
    return 0;
}

void guest_begin(void)
{
    sync_counters(&guest.thread);
    guest.track = pp_track_open(&guest.thread, &guest.tree, guest.thread.depth);
}

void guest_end(void)
{
    sync_counters(&guest.thread);
    pp_track_finish(guest.track);
    pp_tree_add(guest.track, make_node);
    pp_track_close(guest.track);
}

void guest_work(uint64_t cost)
{
    guest.clock += cost;
}

static void push(unsigned function, pp_address resume, pp_address sp)
{
    guest.stack->depth++;
    *top() = (struct guest_frame){function, resume, sp};
}

void guest_call(unsigned function, unsigned place)
{
    push(function, guest_address(top()->function, place), body_sp(top()));
    pp_follow_call(&guest.functions[function], top()->resume, seen(entry_sp(top())), guest.clock,
                   &guest.thread);
}

/* Odd places hold indirect jumps. */
void guest_tail_call(unsigned function, unsigned place)
{
    pp_address resume = guest_address(top()->function, place);
    pp_address sp = seen(entry_sp(top()));
    top()->function = function;
    if (place % 2)
        pp_follow_indirect_jump(guest_address(function, 0), resume, sp, guest.clock, &guest.thread,
                                function_jumped_to);
    else
        pp_follow_jump(&guest.functions[function], resume, sp, guest.clock, &guest.thread);
}

void guest_return(void)
{
    pp_follow_return(top()->resume, seen(top()->sp), guest.clock, &guest.thread);
    guest.stack->depth--;
}

void guest_leaf(unsigned function, unsigned place, uint64_t cost)
{
    guest_call(function, place);
    guest_work(cost);
    guest_return();
}

/* x86-64 lands by an indirect jump, and the others through the link register. */
static void land(pp_address target, pp_address sp)
{
    if (PP_RETURN_POPS != 0)
        pp_follow_indirect_jump(target, 0, sp, guest.clock, &guest.thread, function_jumped_to);
    else
        pp_follow_return(target, seen(sp), guest.clock, &guest.thread);
}

void guest_longjmp(unsigned depth)
{
    enum { BEHIND_SETJMP = 1000 };
    guest.stack->depth = depth;
    land(guest_address(top()->function, BEHIND_SETJMP), body_sp(top()));
}

void guest_signal(unsigned handler, unsigned place)
{
    enum { SAVED_REGISTERS = 1024 };
    sync_counters(&guest.thread);
    pp_signal_deliver(&guest.thread, guest_address(top()->function, place));
    push(handler, guest_address(SIGNAL_RETURNER, 1), body_sp(top()) - SAVED_REGISTERS);
    pp_signal_enter_handler(&guest.thread, guest_address(handler, 0), seen(entry_sp(top())));
}

void guest_signal_return(struct guest_stack *stack, unsigned place)
{
    guest_return();
    guest.stack = stack;
    pp_signal_return(&guest.thread, guest_address(top()->function, place));
}

void guest_switch(struct guest_stack *stack, unsigned switcher, unsigned place)
{
    guest_call(switcher, place);
    guest.stack->depth--;
    guest.stack = stack;
    const struct guest_frame *left = top() + 1;
    land(left->resume, left->sp);
}
