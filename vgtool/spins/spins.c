/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "spins.h"

#include <pub_tool_vkiscnums.h>

#include "engine/track.h"
#include "vgtool/core/threads.h"
#include "vgtool/cost_model/prices.h"
#include "vgtool/workers/workers.h"
#include "waits.h"

enum { PROOF = 1, END = 2 };

static bool can_be_woken;
static struct pp_map waits;      /* by branch */
static struct pp_map marks;      /* by address */
static struct pp_wait *examined; /* of the instruction that is being translated, or NULL */

static void add_leaf(const struct pp_wait *wait)
{
    static const struct pp_function spinning = {.code = PP_CODE_SPINNING};
    const struct pp_guest_thread *thread = &pp_running.guest;
    uint64_t now = pp_counter_value(thread, PP_PRIMARY);
    for (struct pp_track *track = thread->growing_tracks; track; track = track->next) {
        pp_track_enter(track, &spinning, wait->branch + 1, thread->depth + 1, now);
        pp_track_make_room(track);
        pp_track_leave(track, thread->depth + 1, now);
    }
}

static void count_after_all(struct pp_spin *spin)
{
    pp_running.guest.freezes--;
    pp_update_growing_tracks(&pp_running.guest);
    for (uint32_t i = 0; i < spin->held_count; i++)
        pp_stretch_add(spin->held[i].stretch, spin->held[i].runs);
}

static void thaw(bool counts)
{
    struct pp_spin *spin = &pp_running.spin;
    if (counts)
        count_after_all(spin);
    else
        pp_counters_thaw(&pp_running.guest);
    pp_driver_free(spin->held);
    spin->held = NULL;
    spin->held_count = 0;
    spin->wait = NULL;
}

void pp_spin_end(void)
{
    if (!pp_running.spin.wait)
        return;
    thaw(!pp_running.spin.is_proven);
    pp_workers_on_spin_end(false);
}

static void freeze(struct pp_wait *wait, bool is_proven)
{
    pp_running.spin.wait = wait;
    pp_running.spin.is_proven = is_proven;
    pp_running.spin.has_succeeded = false;
    pp_counters_freeze(&pp_running.guest);
}

static void on_failed_look(struct pp_wait *wait)
{
    const struct pp_spin *spin = &pp_running.spin;
    if (spin->wait && spin->wait->branch == wait->branch && spin->wait->is_two_sided) {
        thaw(false);
        freeze(wait, true);
    } else if (!pp_running.guest.freezes) {
        freeze(wait, wait->is_certain);
    }
    if (spin->wait && spin->is_proven)
        pp_workers_on_failed_look(spin->wait->takes_lock);
    /* Only another thread can end the wait, and only the core can discard translations. */
    if (spin->wait && (spin->is_proven || !spin->wait->is_marked))
        pp_end_time_slice();
}

/* Only of a wait that counts its passes, whose two ways out may meet at once. */
static void on_good_look(void)
{
    struct pp_spin *spin = &pp_running.spin;
    if (spin->wait && spin->wait->counts_passes)
        spin->is_proven = spin->has_succeeded = true;
}

static void on_mark(Addr address, uint64_t price)
{
    struct pp_spin *spin = &pp_running.spin;
    const struct pp_wait *wait = spin->wait;
    spin->is_proven |= address == wait->proof;
    bool gave_up = wait->counts_passes && !spin->has_succeeded;
    /* With no work handed over, that was a delay, which takes as long on each run. */
    bool was_no_wait = gave_up ? !pp_workers_are_involved() : !spin->is_proven;
    for (unsigned i = 0; i < wait->end_count && spin->wait; i++)
        if (wait->ends[i] == address)
            thaw(was_no_wait || wait->is_two_sided);
    if (spin->wait)
        return;
    pp_workers_on_spin_end(!was_no_wait && !gave_up);
    if (was_no_wait)
        return;
    add_leaf(wait);
    if (!PP_KNOWS_PAUSING_WAITS && wait->pauses)
        pp_workers_on_busy_wait();
    if (!wait->is_two_sided) {
        pp_running.guest.offset[pp_prices.cycle_counter] += price;
        pp_stretches_charge_call(&pp_running.guest, address + 1, (int64_t)price);
    }
}

static void hold(struct pp_spin *spin, uint32_t stretch, uint64_t runs)
{
    uint32_t at = 0;
    while (at < spin->held_count && spin->held[at].stretch != stretch)
        at++;
    if (at == spin->held_count) {
        PP_RESIZE(spin->held, ++spin->held_count);
        spin->held[at] = (struct pp_stretch_runs){stretch, 0};
    }
    spin->held[at].runs += runs;
}

void pp_spin_suspend(void)
{
    struct pp_spin *spin = &pp_running.spin;
    struct pp_wait *wait = spin->wait;
    if (wait && !wait->is_marked) {
        wait->is_marked = true;
        VG_(discard_translations)(wait->proof, 1, "peakprof");
        for (unsigned i = 0; i < wait->end_count; i++)
            VG_(discard_translations)(wait->ends[i], 1, "peakprof");
    }
    if (!wait || (spin->is_proven && !wait->is_two_sided && !wait->counts_passes))
        return;
    for (const uint32_t *at = pp_stretch_counters.listed; at < pp_stretch_counters.end; at++)
        hold(spin, *at, -pp_stretch_counters.minus_runs[*at]);
    pp_stretches_discard();
}

void pp_spin_on_signal(void)
{
    struct pp_spin *spin = &pp_running.spin;
    if (spin->wait && spin->is_proven) {
        spin->interrupted = spin->wait;
        spin->interrupted_at = VG_(get_IP)(pp_running.tid);
    }
    pp_spin_end();
}

void pp_spin_on_signal_return(void)
{
    struct pp_spin *spin = &pp_running.spin;
    if (!spin->interrupted || spin->interrupted_at != VG_(get_IP)(pp_running.tid))
        return;
    if (!pp_running.guest.freezes)
        freeze(spin->interrupted, true);
    spin->interrupted = NULL;
}

static bool lets_others_in(UInt number, const UWord *arguments)
{
    switch (number) {
    case __NR_clone:
        return arguments[0] & VKI_CLONE_THREAD;
    case __NR_mmap:
        return arguments[2] & VKI_PROT_WRITE && arguments[3] & VKI_MAP_SHARED;
    case __NR_shmat:
    case __NR_alarm:
    case __NR_setitimer:
    case __NR_timer_create:
        return true;
    default:
        return false;
    }
}

void pp_spins_before_syscall(UInt number, const UWord *arguments)
{
    if (!can_be_woken && lets_others_in(number, arguments)) {
        can_be_woken = true;
        pp_discard_all_translations();
    }
}

static struct pp_branch describe_branch(const IRSB *in, Int index)
{
    enum { NEAR = 4, FAR = 24 };
    struct pp_branch branch = {.address = in->stmts[index]->Ist.IMark.addr};
    Addr start = 0;
    bool looks = false;
    bool has_frame = false;
    for (unsigned seen = 0; index-- > 0;) {
        if (in->stmts[index]->tag != Ist_IMark)
            continue;
        struct pp_instruction instruction = pp_decode(start = in->stmts[index]->Ist.IMark.addr);
        if (++seen > FAR || instruction.operation == PP_OP_UNKNOWN)
            return branch;
        if (instruction.loads && !branch.look.loads && seen <= NEAR)
            branch.look = instruction;
        branch.may_decide = branch.look.loads;
        has_frame |= pp_is_frame_base(instruction.base);
        looks |= instruction.loads && !pp_is_frame_base(instruction.base);
    }
    branch.may_decide |= looks || (start && pp_may_follow_call(start));
    branch.pass = looks && has_frame ? start : 0;
    return branch;
}

static void mark(Addr address, unsigned kind)
{
    pp_map_set_number(&marks, address, pp_map_get_number(&marks, address) | kind);
}

static struct pp_wait *wait_at(const IRSB *in, Int index)
{
    Addr address = in->stmts[index]->Ist.IMark.addr;
    pp_decode_anew();
    if (!can_be_woken || !pp_may_be_branch(address))
        return NULL;
    struct pp_branch branch = describe_branch(in, index);
    struct pp_wait found;
    if (!pp_wait_find(&branch, &found))
        return NULL;
    /* A thread may be in the known one, which goes only if other code has come to its address. */
    struct pp_wait *wait = pp_map_get(&waits, address);
    if (wait && wait->start == found.start && wait->proof == found.proof &&
        VG_(memcmp)(wait->ends, found.ends, sizeof(found.ends)) == 0)
        return wait;
    *(wait = PP_NEW(struct pp_wait, 1)) = found;
    pp_map_set(&waits, address, wait);
    mark(wait->proof, PROOF);
    for (unsigned i = 0; i < wait->end_count; i++)
        mark(wait->ends[i], END);
    return wait;
}

bool pp_spins_examine(const IRSB *in, Int index)
{
    examined = wait_at(in, index);
    return pp_map_get_number(&marks, in->stmts[index]->Ist.IMark.addr) & END;
}

void pp_spins_add_mark(struct pp_block *block, Addr address)
{
    if (!pp_map_get_number(&marks, address))
        return;
    /* With no wait a block would have begun here, and the model has a price for that. */
    uint64_t price =
        pp_prices.counts_cycles && block->instruction ? pp_prices.parameters[PP_BLOCK_COST] : 0;
    IRExpr *wait = pp_ir_load(block, pp_ir_word((uintptr_t)&pp_running.spin.wait));
    PP_IR_CALL(block, pp_ir_binary(block, Iop_CmpNE64, wait, pp_ir_word(0)), on_mark,
               mkIRExprVec_2(pp_ir_word(address), pp_ir_word(price)));
}

void pp_spins_add_branch(struct pp_block *block, const IRStmt *exit)
{
    if (!examined)
        return;
    IRExpr *guard = exit->Ist.Exit.guard;
    if (examined->is_two_sided)
        guard = NULL;
    else if (exit->Ist.Exit.dst->Ico.U64 != examined->start)
        guard = pp_ir_let(block, IRExpr_Unop(Iop_Not1, guard));
    PP_IR_CALL(block, guard, on_failed_look, mkIRExprVec_1(pp_ir_word((uintptr_t)examined)));
    if (examined->counts_passes)
        PP_IR_CALL(block, pp_ir_let(block, IRExpr_Unop(Iop_Not1, guard)), on_good_look,
                   mkIRExprVec_0());
}
