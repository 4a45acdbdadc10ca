/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "loops.h"

#include "engine/map.h"
#include "paths.h"
#include "vgtool/core/images.h"
#include "vgtool/core/imports.h"

enum { MAX_NODES = 64, MAX_CALL_DEPTH = 3, MAX_STORE_DEPTH = 2 };
enum { IMPORT_LENGTH = 100 }; /* in instructions, with room to spare */

/* The nearest instructions that can follow the first. A set of them has a bit for each. */
struct pp_graph {
    unsigned count;
    uint64_t writes; /* registers */
    bool is_open;    /* some way leads to what is not known, and not to a return */
    struct node {
        Addr address;
        struct pp_instruction instruction; /* of a call, `writes` are its callee's */
        uint64_t next;
        bool leaves; /* for an instruction that found no room */
        bool may_store_anywhere;
        unsigned callee_length;
    } nodes[MAX_NODES];
};

struct value {
    bool is_steady; /* the same on each pass, unless memory is changed from outside */
    bool is_guess;  /* it came through a call, or from one of several stores */
    bool is_known;
    uint64_t number;
    uint64_t looks; /* the loads that it comes from */
};

static struct pp_map known_code; /* by address */

static bool only_rests(Addr slot)
{
    static const char *const names[] = {"sleep",           "usleep",     "nanosleep",
                                        "clock_nanosleep", "thrd_sleep", "__errno_location"};
    const char *name = pp_import_name(slot);
    for (size_t i = 0; name && i < PP_COUNT(names); i++)
        if (VG_(strcmp)(name, names[i]) == 0)
            return true;
    return name && pp_import_yields(name);
}

/* Optimised code has other uses for the frame pointer. */
static bool is_on_stack(const struct pp_instruction *instruction)
{
    return (instruction->base == PP_STACK_POINTER ||
            (instruction->base == PP_FRAME_POINTER && instruction->displacement < 0)) &&
           instruction->index == PP_NO_REGISTER;
}

static void explore(struct pp_graph *graph, Addr start, unsigned depth);

/* A call that only looks stands for a load: from the first global variable in it, or else from the
 * object that it is given. */
static void take_for_load(struct pp_instruction *call, const struct pp_graph *callee)
{
    *call = (struct pp_instruction){.operation = PP_OP_CALL,
                                    .next = call->next,
                                    .writes = call->writes,
                                    .loads = true,
                                    .base = PP_FIRST_ARGUMENT,
                                    .index = PP_NO_REGISTER,
                                    .size = PP_LARGEST_LOOK};
    for (unsigned i = 0; i < callee->count; i++) {
        const struct pp_instruction *inner = &callee->nodes[i].instruction;
        /* Lower ones are offsets from the thread's pointer. */
        if ((inner->loads || inner->operation == PP_OP_ADDRESS) && inner->base == PP_NO_REGISTER &&
            inner->displacement >= (int64_t)VKI_PAGE_SIZE) {
            call->base = PP_NO_REGISTER;
            call->displacement = inner->displacement;
            return;
        }
    }
}

/* False if the code is not followed any further. */
static bool understand(struct node *node, unsigned depth)
{
    struct pp_instruction *instruction = &node->instruction;
    enum pp_operation operation = instruction->operation;
    node->may_store_anywhere = instruction->stores && !is_on_stack(instruction) &&
                               (depth || instruction->index != PP_NO_REGISTER);
    if (operation == PP_OP_CALL_IMPORT || operation == PP_OP_JUMP_IMPORT) {
        instruction->writes = PP_CALLER_SAVED;
        node->callee_length = IMPORT_LENGTH;
        return only_rests(instruction->target);
    }
    if (operation != PP_OP_CALL || depth == MAX_CALL_DEPTH)
        return operation != PP_OP_CALL && (operation != PP_OP_UNKNOWN || instruction->moves_vector);
    struct pp_graph callee;
    explore(&callee, instruction->target, depth + 1);
    instruction->writes = callee.writes & PP_CALLER_SAVED;
    for (unsigned i = 0; i < callee.count; i++) {
        node->may_store_anywhere |= callee.nodes[i].may_store_anywhere;
        node->callee_length += 1 + callee.nodes[i].callee_length;
    }
    if (!node->may_store_anywhere)
        take_for_load(instruction, &callee);
    return !callee.is_open;
}

static void add_way(struct pp_graph *graph, struct node *from, Addr address)
{
    unsigned to = 0;
    while (to < graph->count && graph->nodes[to].address != address)
        to++;
    if (to == MAX_NODES) {
        from->leaves = graph->is_open = true;
        return;
    }
    if (to == graph->count)
        graph->nodes[graph->count++] = (struct node){.address = address};
    from->next |= BIT(to);
}

static void explore(struct pp_graph *graph, Addr start, unsigned depth)
{
    graph->count = 1;
    graph->writes = 0;
    graph->is_open = false;
    graph->nodes[0] = (struct node){.address = start};
    for (unsigned i = 0; i < graph->count && !(depth && graph->is_open); i++) {
        struct node *node = &graph->nodes[i];
        const struct pp_instruction *instruction = &node->instruction;
        node->instruction = pp_decode(node->address);
        if (!understand(node, depth)) {
            graph->is_open = true;
            continue;
        }
        graph->writes |= instruction->writes;
        Addr ways[PP_MAX_WAYS];
        unsigned way_count = pp_list_ways(instruction, ways);
        for (unsigned way = 0; way < way_count; way++)
            add_way(graph, node, ways[way]);
        if (instruction->operation == PP_OP_JUMP)
            add_way(graph, node, instruction->target);
        else if (!way_count && instruction->operation != PP_OP_RETURN &&
                 instruction->operation != PP_OP_JUMP_IMPORT)
            add_way(graph, node, instruction->next);
    }
}

/* The instructions on any way from the first back to it, but for ways through `avoided`. */
static uint64_t loop_without(const struct pp_graph *graph, uint64_t avoided)
{
    uint64_t reached = 1;
    uint64_t returning = 0;
    for (uint64_t before = 0; before != reached;) {
        before = reached;
        FOR_EACH_BIT (i, before)
            reached |= graph->nodes[i].next & ~avoided;
    }
    for (uint64_t before = ~returning; before != returning;) {
        before = returning;
        FOR_EACH_BIT (i, reached & ~before)
            returning |= graph->nodes[i].next & (returning | 1) ? BIT(i) : 0;
    }
    return returning;
}

static uint64_t exits_of(const struct pp_graph *graph, uint64_t loop)
{
    uint64_t exits = 0;
    FOR_EACH_BIT (i, loop)
        exits |= graph->nodes[i].leaves || graph->nodes[i].next & ~loop ? BIT(i) : 0;
    return exits;
}

/* The registers. */
static uint64_t written_in(const struct pp_graph *graph, uint64_t loop)
{
    uint64_t written = 0;
    FOR_EACH_BIT (i, loop)
        written |= graph->nodes[i].instruction.writes;
    return written;
}

/* Whatever the register, since two may hold one address. */
static bool may_be_same_place(const struct pp_instruction *a, const struct pp_instruction *b)
{
    return a->displacement == b->displacement && is_on_stack(a) == is_on_stack(b);
}

static bool is_written(const struct pp_graph *graph, uint64_t loop,
                       const struct pp_instruction *load)
{
    FOR_EACH_BIT (i, loop) {
        const struct pp_instruction *store = &graph->nodes[i].instruction;
        /* That leaves a taken one as it is. */
        bool tries_lock = store == load && store->is_atomic && !store->counts;
        if (store->stores && !tries_lock && may_be_same_place(store, load))
            return true;
    }
    return false;
}

/* Lists, from `last` backwards, the instructions that always run before it. */
static unsigned list_run(const struct pp_graph *graph, uint64_t loop, uint64_t last, uint8_t *run)
{
    unsigned count = 0;
    for (uint64_t before = BIT(last); count == 0 || before != BIT(last);) {
        run[count++] = (uint8_t)__builtin_ctzll(before);
        before = 0;
        FOR_EACH_BIT (i, loop)
            before |= graph->nodes[i].next & BIT(run[count - 1]) ? BIT(i) : 0;
        if (before & (before - 1))
            break;
    }
    return count;
}

static void mix(struct value *into, const struct value *other)
{
    into->is_steady &= other->is_steady;
    into->is_guess |= other->is_guess;
    into->looks |= other->looks;
}

/* Of one loop's tests. */
struct inquiry {
    const struct pp_graph *graph;
    uint64_t loop;
    const struct value *given; /* the registers that are known, or NULL */
    Addr addresses[MAX_NODES]; /* of each load that was followed, where known */
};

static struct value follow_value(struct inquiry *inquiry, uint64_t last, unsigned depth);

/* Unoptimised code passes values through the stack. */
static bool passes_to(const struct pp_instruction *store, const struct pp_instruction *load)
{
    return store->stores && is_on_stack(store) && store->base == load->base &&
           may_be_same_place(store, load);
}

/* Of a load with no store to its place in the same run. */
static struct value follow_load(struct inquiry *inquiry, uint64_t at, struct value place,
                                unsigned depth)
{
    const struct node *nodes = inquiry->graph->nodes;
    const struct pp_instruction *load = &nodes[at].instruction;
    struct value passed = {.is_steady = true};
    FOR_EACH_BIT (i, depth < MAX_STORE_DEPTH ? inquiry->loop : 0) {
        if (!passes_to(&nodes[i].instruction, load))
            continue;
        struct value stored = follow_value(inquiry, i, depth + 1);
        mix(&stored, &passed);
        passed = stored;
        passed.is_guess = true;
    }
    if (passed.is_guess)
        return passed;
    struct value value = {.is_steady = !is_written(inquiry->graph, inquiry->loop, load),
                          .is_guess = load->operation == PP_OP_CALL,
                          .looks = BIT(at)};
    inquiry->addresses[at] = place.is_known ? place.number : 0;
    value.is_known = place.is_known && load->size <= sizeof(value.number) &&
                     pp_guest_read(place.number, &value.number, load->size);
    mix(&value, &place);
    return value;
}

/* What a branch goes by, or a store stores. */
static struct value follow_value(struct inquiry *inquiry, uint64_t last, unsigned depth)
{
    const struct pp_graph *graph = inquiry->graph;
    struct value registers[PP_NO_REGISTER + 1] = {
        [PP_NO_REGISTER] = {.is_steady = true, .is_known = true}};
    struct value results[MAX_NODES];
    uint8_t run[MAX_NODES];
    FOR_EACH_BIT (i, (BIT(PP_FLAGS + 1) - 1) & ~written_in(graph, inquiry->loop))
        registers[i] = inquiry->given ? inquiry->given[i] : (struct value){.is_steady = true};
    unsigned count = list_run(graph, inquiry->loop, last, run);
    for (unsigned at = count; at--;) {
        const struct pp_instruction *instruction = &graph->nodes[run[at]].instruction;
        enum pp_operation operation = instruction->operation;
        struct value place = registers[instruction->base];
        place.number += (uint64_t)instruction->displacement;
        place.is_known &= instruction->index == PP_NO_REGISTER;
        mix(&place, &registers[instruction->index]);
        struct value result = {.is_steady = operation <= PP_OP_ADD || operation == PP_OP_BRANCH ||
                                            (operation == PP_OP_CALL && instruction->loads)};
        struct value source =
            registers[instruction->reads ? __builtin_ctzll(instruction->reads) : PP_NO_REGISTER];
        if (instruction->loads) {
            unsigned store = at + 1;
            while (store < count && !passes_to(&graph->nodes[run[store]].instruction, instruction))
                store++;
            source = store < count ? results[store] : follow_load(inquiry, run[at], place, depth);
        } else if (operation == PP_OP_ADDRESS) {
            source = place;
        }
        mix(&result, &source);
        FOR_EACH_BIT (i, instruction->reads)
            mix(&result, &registers[i]);
        result.is_known = source.is_known && operation >= PP_OP_COPY && operation <= PP_OP_ADD;
        result.number =
            source.number + (operation == PP_OP_ADD ? (uint64_t)instruction->constant : 0);
        FOR_EACH_BIT (i, instruction->writes)
            registers[i] = result;
        results[at] = result;
    }
    return results[0];
}

struct remainder {
    const struct pp_graph *graph;
    uint64_t nodes;
};

static void take_away(const struct pp_step *path, unsigned loop, unsigned count, bool waits,
                      void *context)
{
    struct remainder *remainder = context;
    (void)waits;
    for (const struct pp_step *step = path + loop; step < path + count; step++)
        FOR_EACH_BIT (i, remainder->nodes)
            remainder->nodes &=
                remainder->graph->nodes[i].address == step->address ? ~BIT(i) : ~(uint64_t)0;
}

static bool is_poll(const struct pp_graph *graph, uint64_t loop, bool surely)
{
    struct inquiry inquiry = {.graph = graph, .loop = loop};
    uint64_t exits = exits_of(graph, loop);
    uint64_t looks = 0;
    FOR_EACH_BIT (i, exits) {
        struct value test = follow_value(&inquiry, i, 0);
        if (surely && (!test.is_steady || test.is_guess))
            return false;
        looks |= test.is_steady ? test.looks : 0;
    }
    if (!looks)
        return false;
    /* Some passes of a back-off may be idle. If all are, it is a spin-wait; so may be one that
     * gives up and starts anew, as OpenMP's does. */
    struct remainder busy = {graph, loop};
    FOR_EACH_BIT (i, loop)
        if (graph->nodes[i].instruction.operation == PP_OP_BRANCH)
            pp_each_idle_loop(graph->nodes[i].address, 0, take_away, &busy);
    return surely ? busy.nodes != 0 : busy.nodes == loop;
}

/* Cutting off a way out of it parts a poll from any loop around it. */
static uint64_t find_poll(const struct pp_graph *graph, bool surely)
{
    uint64_t whole = loop_without(graph, 0);
    uint64_t ways = 0;
    if (!whole || is_poll(graph, whole, surely))
        return whole;
    FOR_EACH_BIT (i, whole)
        ways |= graph->nodes[i].instruction.operation == PP_OP_BRANCH ? graph->nodes[i].next : 0;
    FOR_EACH_BIT (i, ways & whole & ~BIT(0)) {
        uint64_t inner = loop_without(graph, BIT(i));
        if (inner && is_poll(graph, inner, surely))
            return inner;
    }
    return 0;
}

const struct pp_code_ahead *pp_look_ahead(Addr address)
{
    static struct pp_graph graph;
    struct pp_code_ahead *code = pp_map_get(&known_code, address);
    if (code)
        return code;
    pp_decode_anew();
    explore(&graph, address, 0);
    *(code = PP_NEW(struct pp_code_ahead, 1)) =
        (struct pp_code_ahead){graph.writes, graph.is_open, find_poll(&graph, true), 0, NULL};
    if (!code->poll) {
        code->poll = find_poll(&graph, false);
        /* It may have looked just before the change. */
        FOR_EACH_BIT (i, code->poll)
            code->trial += 2 * (1 + graph.nodes[i].callee_length);
    }
    if (code->poll)
        *(code->graph = PP_NEW(struct pp_graph, 1)) = graph;
    pp_map_set(&known_code, address, code);
    return code;
}

void pp_loops_forget_addresses(void)
{
    for (size_t i = 0; i < known_code.capacity; i++) {
        struct pp_code_ahead *code = pp_map_at(&known_code, i);
        if (!code)
            continue;
        pp_driver_free(code->graph);
        pp_driver_free(code);
    }
    pp_map_clear(&known_code);
}

bool pp_polls_around_call(const struct pp_code_ahead *code)
{
    FOR_EACH_BIT (i, code->poll) {
        const struct pp_instruction *instruction = &code->graph->nodes[i].instruction;
        if (instruction->next == code->graph->nodes[0].address &&
            (instruction->operation == PP_OP_CALL || instruction->operation == PP_OP_CALL_IMPORT))
            return true;
    }
    return false;
}

bool pp_poll_holds(const struct pp_code_ahead *code, Addr instruction)
{
    FOR_EACH_BIT (i, code->poll)
        if (code->graph->nodes[i].address == instruction)
            return true;
    return false;
}

bool pp_poll_holds_branch(const struct pp_code_ahead *code, Addr branch)
{
    FOR_EACH_BIT (i, code->poll & ~exits_of(code->graph, code->poll))
        if (code->graph->nodes[i].address == branch)
            return true;
    return false;
}

bool pp_poll_may_end_itself(const struct pp_code_ahead *code)
{
    uint64_t written = written_in(code->graph, code->poll);
    FOR_EACH_BIT (i, code->poll) {
        const struct node *node = &code->graph->nodes[i];
        if (node->may_store_anywhere ||
            (node->instruction.stores && written & BIT(node->instruction.base)))
            return true;
    }
    return false;
}

unsigned pp_poll_list_looks(const struct pp_code_ahead *code, const struct pp_registers *registers,
                            struct pp_watched *looks, unsigned room)
{
    struct value given[PP_FLAGS + 1];
    for (unsigned i = 0; i <= PP_FLAGS; i++)
        given[i] = (struct value){.is_steady = true,
                                  .is_known = registers->known >> i & 1,
                                  .number = registers->values[i]};
    struct inquiry inquiry = {.graph = code->graph, .loop = code->poll, .given = given};
    uint64_t loads = 0;
    bool may_give_up = false;
    FOR_EACH_BIT (branch, exits_of(code->graph, code->poll)) {
        struct value test = follow_value(&inquiry, branch, 0);
        loads |= test.is_steady ? test.looks : 0;
        may_give_up |= !test.is_steady;
    }
    /* Any counted loop with an `if` looks like one that may give up. So there, only a change counts
     * that is all but sure to turn the test. */
    unsigned count = 0;
    FOR_EACH_BIT (i, loads) {
        const struct pp_instruction *load = &code->graph->nodes[i].instruction;
        unsigned size = may_give_up && load->operation == PP_OP_CALL ? 1 : load->size;
        if (count < room && inquiry.addresses[i])
            looks[count++] = (struct pp_watched){inquiry.addresses[i], size, may_give_up, 0};
    }
    return count;
}
