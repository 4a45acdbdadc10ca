/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "instrument_calls.h"

#include "engine/calling_rules.h"
#include "instrument_lines.h"
#include "vgtool/core/threads.h"
#include "vgtool/cost_model/caches.h"
#include "vgtool/cost_model/prices.h"
#include "vgtool/hazards/hazards.h"
#include "vgtool/native/processor.h"
#include "vgtool/regions/functions.h"
#include "vgtool/regions/helpers.h"
#include "vgtool/workers/workers.h"

static IRExpr *primary_count(struct pp_block *block, const struct pp_progress *progress)
{
    return progress->primary ? progress->primary : pp_ir_counter(block, PP_PRIMARY);
}

static IRExpr *get_sp(struct pp_block *block)
{
    return pp_ir_let(block, IRExpr_Get(block->layout->offset_SP, Ity_I64));
}

static IRExpr **transfer(struct pp_block *block, const struct pp_progress *progress, IRExpr *where)
{
    if (pp_driver.has_secondary_counter)
        addStmtToIRSB(block->out,
                      IRStmt_Store(Iend_LE,
                                   pp_ir_word((uintptr_t)&pp_running.guest.raw[PP_SECONDARY]),
                                   pp_ir_counter(block, PP_SECONDARY)));
    return mkIRExprVec_4(where, pp_ir_word(block->next_instruction), get_sp(block),
                         primary_count(block, progress));
}

static void exit_to(struct pp_block *block, IRExpr *guard, Addr target)
{
    addStmtToIRSB(block->out,
                  IRStmt_Exit(guard, Ijk_Boring, IRConst_U64(target), block->layout->offset_IP));
}

/* 0 if there is nothing to read. */
static Addr read_word(Addr address)
{
    return VG_(am_is_valid_for_client)(address, sizeof(Addr), VKI_PROT_READ)
               ? *(const Addr *)address
               : 0;
}

static void add_if(struct pp_block *block, IRExpr *guard, unsigned counter, uint64_t amount,
                   struct pp_progress *progress)
{
    Int offset = pp_counter_offset(block, counter);
    IRExpr *before = pp_ir_counter(block, counter);
    IRExpr *sum = pp_ir_let(
        block,
        IRExpr_ITE(guard, pp_ir_binary(block, Iop_Add64, before, pp_ir_word(amount)), before));
    addStmtToIRSB(block->out, IRStmt_Put(offset, sum));
    if (counter == PP_PRIMARY)
        progress->primary = sum;
}

/* While a bound PLT slot keeps its value, goes straight to the callee and only counts the stub.
 * That saves a block, a look-up by the core and one of our two helper calls. */
static void bypass_stub(struct pp_block *block, struct pp_progress progress, Addr address,
                        bool is_call)
{
    struct pp_stub stub = pp_stub_at(address);
    Addr target = read_word(stub.slot);
    /* After a branch, the last stretch is not this way's alone. */
    if (block->counts_lines && progress.has_branched)
        return;
    if (pp_caches.simulated || !VG_(am_is_valid_for_client)(target, 1, VKI_PROT_EXEC))
        return;
    struct pp_function *callee = pp_function_called(target);
    if (callee->flags & (PP_FUNCTION_STUB | PP_FUNCTION_API))
        return;
    IRExpr *unchanged = pp_ir_binary(block, Iop_CmpEQ64, pp_ir_load(block, pp_ir_word(stub.slot)),
                                     pp_ir_word(target));
    add_if(block, unchanged, pp_driver.instruction_counter, stub.instructions, &progress);
    uint64_t price = stub.instructions;
    if (pp_prices.counts_cycles) {
        price = pp_prices.parameters[PP_BLOCK_COST] + pp_prices.loads[Ity_I64 - Ity_INVALID];
        add_if(block, unchanged, pp_prices.cycle_counter, price, &progress);
    }
    IRExpr **arguments = transfer(block, &progress, pp_ir_word((uintptr_t)callee));
    if (is_call)
        PP_IR_CALL(block, unchanged, pp_on_call, arguments);
    else
        PP_IR_CALL(block, unchanged, pp_on_jump, arguments);
    exit_to(block, unchanged, target);
    /* The line pays in advance, and gets it back if the stub runs after all. */
    if (block->counts_lines) {
        pp_lines_amend(price);
        PP_IR_CALL(block, NULL, pp_on_missed_bypass,
                   mkIRExprVec_2(pp_ir_word(block->next_instruction), pp_ir_word(price)));
    }
}

/* A slot that is not bound yet allows no bypass, so the block is translated again once it is. */
static void retranslate_when_bound(struct pp_block *block, Addr stub)
{
    Addr slot = pp_stub_at(stub).slot;
    Addr target = read_word(slot);
    if (pp_caches.simulated || VG_(DebugInfo_sect_kind)(NULL, target) != Vg_SectPLT)
        return;
    IRExpr *bound =
        pp_ir_binary(block, Iop_CmpNE64, pp_ir_load(block, pp_ir_word(slot)), pp_ir_word(target));
    addStmtToIRSB(block->out, IRStmt_Put(PP_REGISTER(CMSTART), pp_ir_word(block->instruction)));
    addStmtToIRSB(block->out, IRStmt_Put(PP_REGISTER(CMLEN), pp_ir_word(1)));
    addStmtToIRSB(block->out,
                  IRStmt_Exit(bound, Ijk_InvalICache, IRConst_U64(stub), block->layout->offset_IP));
}

static void follow_direct_call(struct pp_block *block, const struct pp_progress *progress,
                               Addr target)
{
    struct pp_function *function = pp_function_called(target);
    if (function->flags & PP_FUNCTION_STUB)
        bypass_stub(block, *progress, target, true);
    PP_IR_CALL(block, NULL, pp_on_call, transfer(block, progress, pp_ir_word((uintptr_t)function)));
    if (function->flags & PP_FUNCTION_STUB)
        retranslate_when_bound(block, target);
}

/* An exit to a constant address is chained, where the core would look a variable one up each
 * time. `likely` may be 0. */
static void exit_if_likely(struct pp_block *block, IRExpr *target, Addr likely)
{
    if (VG_(am_is_valid_for_client)(likely, 1, VKI_PROT_EXEC))
        exit_to(block, pp_ir_binary(block, Iop_CmpEQ64, target, pp_ir_word(likely)), likely);
}

/* Most functions keep returning to the caller that they have at their first return. */
static Addr likely_return(void)
{
    return pp_running.guest.top ? pp_innermost_call(&pp_running.guest)->resume : 0;
}

/* A function pointer in a global variable seldom changes. */
static Addr likely_target(const IRSB *in)
{
    for (Int i = in->stmts_used - 1; i >= 0; i--) {
        const IRStmt *statement = in->stmts[i];
        if (statement->tag != Ist_WrTmp || statement->Ist.WrTmp.tmp != in->next->Iex.RdTmp.tmp)
            continue;
        const IRExpr *value = statement->Ist.WrTmp.data;
        if (value->tag == Iex_Load && value->Iex.Load.addr->tag == Iex_Const)
            return read_word(value->Iex.Load.addr->Iex.Const.con->Ico.U64);
    }
    return 0;
}

/* A tail call may lead to the very next instruction too. */
static bool falls_through(const struct pp_block *block, Addr target)
{
    return target == block->next_instruction && block->instruction &&
           !pp_is_plain_jump(block->instruction);
}

void pp_instrument_jump(struct pp_block *block, const struct pp_progress *progress, Addr target,
                        IRExpr *guard)
{
    if (target == block->instruction || falls_through(block, target))
        return;
    struct pp_function *function =
        progress->has_branched ? pp_function_branched_to(target) : pp_function_jumped_to(target);
    if (!function)
        return;
    bool may_bypass = function->flags & PP_FUNCTION_STUB && !guard;
    if (may_bypass)
        bypass_stub(block, *progress, target, false);
    PP_IR_CALL(block, guard, pp_on_jump,
               transfer(block, progress, pp_ir_word((uintptr_t)function)));
    if (may_bypass)
        retranslate_when_bound(block, target);
}

/* Most are switches and interpreters' dispatch, which stay inside a function's frame. */
static void follow_indirect_jump(struct pp_block *block, const struct pp_progress *progress,
                                 IRExpr *target)
{
    _Static_assert(offsetof(struct pp_shadow_frame, sp) == 0, "loaded through `top` below");
    IRExpr *leaves_frame = NULL;
    if (!progress->sets_sp && !pp_may_jump_far(block->instruction)) {
        IRExpr *top = pp_ir_load(block, pp_ir_word((uintptr_t)&pp_running.guest.top));
        leaves_frame = pp_ir_binary(block, Iop_CmpLE64U, pp_ir_load(block, top), get_sp(block));
    }
    PP_IR_CALL(block, leaves_frame, pp_on_indirect_jump, transfer(block, progress, target));
}

void pp_instrument_end(struct pp_block *block, const struct pp_progress *progress, const IRSB *in)
{
    Addr target = in->next->tag == Iex_Const ? in->next->Iex.Const.con->Ico.U64 : 0;
    IRJumpKind kind =
        block->instruction ? pp_true_jump_kind(in->jumpkind, block->instruction) : in->jumpkind;
    if (kind == Ijk_Ret)
        PP_IR_CALL(block, NULL, pp_on_return,
                   mkIRExprVec_3(in->next, get_sp(block), primary_count(block, progress)));
    else if (kind == Ijk_Call && !target)
        PP_IR_CALL(block, NULL, pp_on_indirect_call, transfer(block, progress, in->next));
    else if (kind == Ijk_Call && target != block->next_instruction)
        follow_direct_call(block, progress, target);
    else if (kind == Ijk_Boring && !target)
        follow_indirect_jump(block, progress, in->next);
    else if (kind == Ijk_Boring)
        pp_instrument_jump(block, progress, target, NULL);
    else if (kind == Ijk_Yield)
        PP_IR_CALL(block, NULL, pp_workers_on_pause, mkIRExprVec_1(get_sp(block)));
    else if (kind == Ijk_NoDecode && target)
        pp_processor_explain_unknown(block, target);
    bool is_transfer = kind == Ijk_Ret || kind == Ijk_Call || kind == Ijk_Boring;
    if (is_transfer && in->next->tag == Iex_RdTmp)
        exit_if_likely(block, in->next, kind == Ijk_Ret ? likely_return() : likely_target(in));
}

void pp_instrument_entry(struct pp_block *block, Addr address)
{
    struct pp_function *function = pp_map_get(&pp_called_functions, address);
    const struct pp_hazard_name *hazard = pp_hazard_of(function);
    enum pp_hand_over hand_over =
        function ? pp_tool_function(function)->hand_over : PP_NO_HAND_OVER;
    if (!hand_over && (!hazard || hazard->traits & PP_UNLISTED))
        return;
    IRExpr *argument = pp_ir_let(block, IRExpr_Get((Int)pp_argument_register(0), Ity_I64));
    if (hand_over)
        PP_IR_CALL(block, NULL, pp_workers_on_hand_over,
                   mkIRExprVec_2(pp_ir_word(hand_over), argument));
    if (!hazard)
        return;
    IRExpr *tracks = pp_ir_load(block, pp_ir_word((uintptr_t)&pp_running.guest.growing_tracks));
    PP_IR_CALL(block, pp_ir_binary(block, Iop_CmpNE64, tracks, pp_ir_word(0)), pp_on_hazardous_call,
               mkIRExprVec_2(pp_ir_word((uintptr_t)hazard), argument));
}
