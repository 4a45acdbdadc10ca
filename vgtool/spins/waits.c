/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "waits.h"

#include "paths.h"

enum { MAX_MEMBERS = 320, MAX_TAIL = 8, MAX_PLAIN_EXITS = 3, NO_RANK = 1000 };

/* The idle loops on one side of a branch. */
struct side {
    Addr branch;
    Addr start; /* this and the next are 0 for both sides together */
    Addr other;
    const struct pp_instruction *look;
    Addr proof;
    unsigned rank; /* the decisions in its shortest loop */
    bool waits;
    bool calls;
    bool takes_lock;
    bool counts_passes;
    bool falls_through; /* at the branch, in one of its loops; likewise the next */
    bool jumps;
    unsigned count; /* may pass MAX_MEMBERS */
    struct member {
        Addr address;
        bool in_callee;
    } members[MAX_MEMBERS];
};

/* Leaves the members alone: this runs for every branch that is translated. */
static void begin_side(struct side *side, const struct pp_branch *branch, Addr start, Addr other)
{
    side->branch = branch->address;
    side->start = start;
    side->other = other;
    side->look = &branch->look;
    side->proof = side->count = 0;
    side->rank = NO_RANK;
    side->waits = side->calls = side->takes_lock = side->counts_passes = side->falls_through =
        side->jumps = false;
}

static bool is_member(const struct side *side, Addr address)
{
    for (unsigned i = 0; i < PP_MIN(side->count, (unsigned)MAX_MEMBERS); i++)
        if (side->members[i].address == address)
            return true;
    return false;
}

/* A compiler may hold the address in another register by then, or in one at all. */
static bool is_same_look(const struct pp_instruction *first, const struct pp_instruction *again)
{
    if (again->is_atomic && !first->is_atomic)
        return false;
    if ((first->base == PP_NO_REGISTER) != (again->base == PP_NO_REGISTER))
        return (first->base == PP_NO_REGISTER ? again : first)->displacement == 0;
    return first->displacement == again->displacement;
}

/* An optimiser makes `while (x) y` into `if (x) do y while (x)`. The branch of that second test. */
static Addr find_copy(const struct side *side, const struct pp_step *path, unsigned count)
{
    bool has_looked = false;
    for (const struct pp_step *step = path; step < path + count && side->look->loads; step++) {
        if (step->instruction.loads && !step->depth)
            has_looked = is_same_look(side->look, &step->instruction);
        if (has_looked && step->decides)
            return step->address;
    }
    return 0;
}

static void add_loop(const struct pp_step *path, unsigned loop, unsigned count, bool waits,
                     void *context)
{
    struct side *side = context;
    unsigned first = 0;
    unsigned decisions = 0;
    Addr proof = 0;
    for (unsigned i = 0; i < count; i++) {
        if (i < loop && (path[i].instruction.operation == PP_OP_BRANCH || path[i].depth))
            first = loop;
        decisions += i >= loop && path[i].decides;
        if (i >= loop && path[i].address == side->branch && path[i].decides) {
            proof = side->branch;
            bool jumps = path[i + 1 < count ? i + 1 : loop].address == path[i].instruction.target;
            side->jumps |= jumps;
            side->falls_through |= !jumps;
        }
    }
    if (!side->start)
        first = loop;
    else if (!proof && first == 0)
        proof = find_copy(side, path + loop, count - loop);
    /* Of a lock's two loops, the inner one tells the sides apart, and the outer one proves. */
    if (proof && (!side->proof || proof == side->branch))
        side->proof = proof;
    if (proof)
        side->rank = PP_MIN(side->rank, decisions);
    side->waits |= waits;
    for (const struct pp_step *step = path + first; step < path + count; step++) {
        side->calls |= step->depth > 0;
        side->counts_passes |= step->counter != 0;
        side->takes_lock |= step->instruction.is_atomic || (pp_step_is_import(step) && step->looks);
        if (!is_member(side, step->address) && side->count++ < MAX_MEMBERS)
            side->members[side->count - 1] = (struct member){step->address, step->depth > 0};
    }
}

/* Lists the instructions up to `goal` or a return, and gives how many come before it; or MAX_TAIL
 * if they do more than tidy up. */
static unsigned list_tail(Addr address, Addr goal, Addr tail[MAX_TAIL])
{
    for (unsigned count = 0; count < MAX_TAIL; count++) {
        struct pp_instruction instruction = pp_decode(tail[count] = address);
        enum pp_operation operation = instruction.operation;
        if (address == goal || operation == PP_OP_RETURN)
            return count;
        if (instruction.stores || operation == PP_OP_UNKNOWN ||
            (operation > PP_OP_POP && operation != PP_OP_JUMP))
            break;
        address = operation == PP_OP_JUMP ? instruction.target : instruction.next;
    }
    return MAX_TAIL;
}

/* A loop that lies out of line has some way to go until it is where no wait would have led. */
static Addr end_behind(const struct side *side, Addr exit)
{
    Addr tail[MAX_TAIL];
    Addr usual[MAX_TAIL];
    unsigned count = list_tail(exit, side->other, tail);
    if (count == MAX_TAIL)
        return exit;
    if (tail[count] == side->other)
        return side->other;
    unsigned usual_count = list_tail(side->other, 0, usual);
    return usual_count <= count ? tail[count - usual_count] : exit;
}

/* As where a failed compare-exchange keeps what it found, for a better try. The loop without that
 * step is one that never runs. */
static bool is_detour(const struct side *side, Addr address)
{
    enum { LONGEST = 3 };
    for (unsigned i = 0; i < LONGEST; i++) {
        struct pp_instruction instruction = pp_decode(address);
        if (instruction.operation != PP_OP_COMPUTE && instruction.operation != PP_OP_COPY)
            return false;
        address = instruction.next;
        if (instruction.stores && is_member(side, address))
            return true;
    }
    return false;
}

static bool add_end(struct pp_wait *wait, Addr end)
{
    for (unsigned i = 0; i < wait->end_count; i++)
        if (wait->ends[i] == end)
            return true;
    if (wait->end_count == PP_MAX_WAIT_ENDS)
        return false;
    wait->ends[wait->end_count++] = end;
    return true;
}

/* A lock may be tried only once it looks free. */
static bool leads_to_exchange(Addr address)
{
    for (unsigned i = 0; i < MAX_TAIL / 2 && address; i++) {
        struct pp_instruction instruction = pp_decode(address);
        if (instruction.is_atomic)
            return !instruction.counts;
        if (instruction.operation == PP_OP_UNKNOWN || instruction.operation > PP_OP_POP)
            break;
        address = instruction.next;
    }
    return false;
}

static bool describe(const struct side *side, struct pp_wait *wait)
{
    *wait = (struct pp_wait){.branch = side->branch,
                             .start = side->start,
                             .proof = side->proof,
                             .is_certain = side->start != 0,
                             .is_two_sided = !side->start,
                             .pauses = side->waits,
                             .counts_passes = side->counts_passes,
                             .takes_lock = side->takes_lock || leads_to_exchange(side->other)};
    if (side->count > MAX_MEMBERS || (side->counts_passes && (!side->other || !side->look->loads)))
        return false;
    if (side->other)
        add_end(wait, side->other);
    unsigned exits = 0;
    for (const struct member *member = side->members; member < side->members + side->count;
         member++) {
        struct pp_instruction instruction = pp_decode(member->address);
        Addr ways[PP_MAX_WAYS];
        unsigned way_count = pp_list_ways(&instruction, ways);
        for (unsigned i = 0; i < way_count; i++) {
            if (is_member(side, ways[i]))
                continue;
            /* A callee that may do real work; sched_yield's way of failing is none. */
            if (member->in_callee && !side->waits)
                return false;
            if (is_detour(side, ways[i]))
                return false;
            exits++;
            wait->is_certain &= member->address == side->proof;
            if (!add_end(wait,
                         member->in_callee || !side->other ? ways[i] : end_behind(side, ways[i])))
                return false;
        }
    }
    /* Ordinary loops have idle paths that they never take, and must lose no time and no call. */
    return side->waits || wait->is_certain || (!side->calls && exits <= MAX_PLAIN_EXITS);
}

/* As where an unoptimised `a && b` first makes a truth value, and then tests that. */
static bool loops_on_both_sides(struct side *both, const struct pp_branch *branch, Addr from,
                                Addr also_from)
{
    begin_side(both, branch, 0, 0);
    pp_each_idle_loop(from, 0, add_loop, both);
    pp_each_idle_loop(also_from, 0, add_loop, both);
    return both->falls_through && both->jumps;
}

bool pp_wait_find(const struct pp_branch *branch, struct pp_wait *wait)
{
    static struct side sides[2];
    static struct side both;
    struct pp_instruction instruction = pp_decode(branch->address);
    if (instruction.operation != PP_OP_BRANCH || !branch->may_decide)
        return false;
    if (branch->pass && loops_on_both_sides(&both, branch, branch->pass, 0))
        return describe(&both, wait);
    Addr ways[] = {instruction.next, instruction.target};
    for (unsigned i = 0; i < 2; i++) {
        begin_side(&sides[i], branch, ways[i], ways[!i]);
        pp_each_idle_loop(ways[i], ways[!i], add_loop, &sides[i]);
    }
    if ((sides[0].proof || sides[1].proof) && loops_on_both_sides(&both, branch, ways[0], ways[1]))
        return describe(&both, wait);
    return sides[0].rank != sides[1].rank && describe(&sides[sides[1].rank < sides[0].rank], wait);
}
