/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "instrument_locks.h"

#include "vgtool/core/images.h"
#include "vgtool/hazards/hazards.h"
#include "vgtool/spins/decode.h"

/* On arm64 a compiler leaves the swap to a function of its own. */
static bool follows_swapping_call(Addr address)
{
    const HChar *name;
    if (!PP_SWAPS_IN_CALLS || !pp_is_fixed_code(address) || !pp_may_follow_call(address))
        return false;
    return VG_(get_fnname_raw)(VG_(current_DiEpoch)(), pp_decode(address - 4).target, &name) &&
           VG_(string_match)("__aarch64_cas4_*", name);
}

static bool follows_swap(const IRSB *in, Int index)
{
    Addr start = 0;
    while (index--) {
        if (in->stmts[index]->tag == Ist_CAS)
            return true;
        if (PP_SWAPS_IN_CALLS && in->stmts[index]->tag == Ist_IMark)
            start = in->stmts[index]->Ist.IMark.addr;
    }
    return follows_swapping_call(start);
}

/* The code's first instruction that does more than compute or jump, if that comes soon. */
static struct pp_instruction first_transfer(Addr address)
{
    enum { NEAR = 16 };
    uint64_t written = 0;
    for (unsigned i = 0; i < NEAR; i++) {
        struct pp_instruction instruction = pp_decode(address);
        enum pp_operation operation = instruction.operation;
        instruction.calls_register &= !(instruction.reads & written);
        if (operation == PP_OP_UNKNOWN ? !instruction.moves_vector
                                       : operation > PP_OP_LEAVE && operation != PP_OP_JUMP)
            return instruction;
        written |= instruction.writes;
        address = operation == PP_OP_JUMP ? instruction.target : instruction.next;
    }
    return (struct pp_instruction){0};
}

/* 0 unless the code alone tells. */
static Addr callee_of(const struct pp_instruction *call)
{
    Addr callee = call->operation == PP_OP_CALL ? call->target : 0;
    if (call->operation == PP_OP_CALL_IMPORT || call->operation == PP_OP_JUMP_IMPORT)
        pp_guest_read(call->target, &callee, sizeof(callee));
    return callee;
}

static const struct pp_hazard_name *lock_awaited_by(Addr callee)
{
    const struct pp_hazard_name *hazard = callee ? pp_hazard_at(callee) : NULL;
    return hazard && hazard->traits & PP_ONLY_IF_TAKEN ? hazard : NULL;
}

/* In a loop, the function's address may be kept in a register. */
static void on_avoided_call(Addr callee, Addr branch)
{
    const struct pp_hazard_name *lock =
        pp_running.guest.growing_tracks ? lock_awaited_by(callee) : NULL;
    if (lock)
        pp_on_hazardous_instruction(lock, branch);
}

/* If the branch goes that way, the call itself is the hazard. */
static IRExpr *avoids(struct pp_block *block, const IRStmt *exit, Addr way)
{
    return exit->Ist.Exit.dst->Ico.U64 == way
               ? pp_ir_let(block, IRExpr_Unop(Iop_Not1, exit->Ist.Exit.guard))
               : exit->Ist.Exit.guard;
}

void pp_instrument_lock(struct pp_block *block, const IRSB *in, Int index)
{
    pp_decode_anew();
    if (!follows_swap(in, index))
        return;
    struct pp_instruction branch = pp_decode(block->instruction);
    Addr ways[PP_MAX_WAYS];
    for (unsigned way = pp_list_ways(&branch, ways); way--;) {
        struct pp_instruction call = first_transfer(ways[way]);
        const struct pp_hazard_name *lock = lock_awaited_by(callee_of(&call));
        if (lock) {
            PP_IR_CALL(block, avoids(block, in->stmts[index], ways[way]),
                       pp_on_hazardous_instruction,
                       mkIRExprVec_2(pp_ir_word((uintptr_t)lock), pp_ir_word(block->instruction)));
        } else if (call.calls_register) {
            Int offset = (Int)PP_NUMBERED_REGISTER((unsigned)__builtin_ctzll(call.reads));
            IRExpr *callee = pp_ir_let(block, IRExpr_Get(offset, Ity_I64));
            PP_IR_CALL(block, avoids(block, in->stmts[index], ways[way]), on_avoided_call,
                       mkIRExprVec_2(callee, pp_ir_word(block->instruction)));
        }
    }
}
