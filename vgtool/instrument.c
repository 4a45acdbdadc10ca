/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Adds to each block its counts, inline, and a helper call where it leaves a function. */
#include "block.h"
#include "caches.h"
#include "compatibility.h"
#include "message.h"
#include "model.h"
#include "shadow_stack.h"

struct progress {
    uint64_t pending[PP_INLINE_COUNTERS];
    IRExpr *primary; /* the counter's value after the last flush */
    bool has_branched;
    bool sets_sp;
};

static uint32_t expression_price(const IRExpr *expression)
{
    switch (expression->tag) {
    case Iex_Load:
        return pp_model.loads[expression->Iex.Load.ty - Ity_INVALID];
    case Iex_Unop:
        return pp_model.operations[expression->Iex.Unop.op - Iop_INVALID];
    case Iex_Binop:
        return pp_model.operations[expression->Iex.Binop.op - Iop_INVALID];
    case Iex_Triop:
        return pp_model.operations[expression->Iex.Triop.details->op - Iop_INVALID];
    case Iex_Qop:
        return pp_model.operations[expression->Iex.Qop.details->op - Iop_INVALID];
    default:
        return 0;
    }
}

static uint32_t statement_price(const IRStmt *statement)
{
    switch (statement->tag) {
    case Ist_WrTmp:
        return expression_price(statement->Ist.WrTmp.data);
    case Ist_LoadG:
        return pp_model.loads[Ity_I32 - Ity_INVALID];
    case Ist_Store:
    case Ist_StoreG:
    case Ist_CAS:
    case Ist_MBE:
        return pp_model.parameters[PP_STORE_COST];
    default:
        return 0;
    }
}

static void flush(struct pp_block *block, struct progress *progress)
{
    for (Int counter = 0; counter < PP_INLINE_COUNTERS; counter++) {
        if (progress->pending[counter] == 0 && (counter != PP_PRIMARY || progress->primary))
            continue;
        Int offset = block->layout->total_sizeB + counter * (Int)sizeof(uint64_t);
        IRExpr *sum = pp_ir_binary(block, Iop_Add64, pp_ir_let(block, IRExpr_Get(offset, Ity_I64)),
                                   pp_ir_word(progress->pending[counter]));
        addStmtToIRSB(block->out, IRStmt_Put(offset, sum));
        progress->pending[counter] = 0;
        if (counter == PP_PRIMARY)
            progress->primary = sum;
    }
}

static IRExpr *get_sp(struct pp_block *block)
{
    return pp_ir_let(block, IRExpr_Get(block->layout->offset_SP, Ity_I64));
}

static IRExpr **transfer(struct pp_block *block, const struct progress *progress, IRExpr *where)
{
    return mkIRExprVec_4(where, pp_ir_word(block->next_instruction), get_sp(block),
                         progress->primary);
}

static void follow_direct_jump(struct pp_block *block, const struct progress *progress, Addr target,
                               IRExpr *guard)
{
    if (target == block->next_instruction || target == block->instruction)
        return;
    struct pp_function *function = pp_function_jumped_to(target, progress->has_branched);
    if (function)
        PP_IR_CALL(block, guard, pp_on_jump,
                   transfer(block, progress, pp_ir_word((uintptr_t)function)));
}

/* Most are switches and interpreters' dispatch, which stay inside a function's frame. */
static void follow_indirect_jump(struct pp_block *block, const struct progress *progress,
                                 IRExpr *target)
{
    _Static_assert(offsetof(struct pp_shadow_frame, sp) == 0, "loaded through `top` below");
    IRExpr *leaves_frame = NULL;
    if (!progress->sets_sp) {
        IRExpr *top = pp_ir_load(block, pp_ir_word((uintptr_t)&pp_guest.top));
        leaves_frame = pp_ir_binary(block, Iop_CmpLE64U, pp_ir_load(block, top), get_sp(block));
    }
    PP_IR_CALL(block, leaves_frame, pp_on_indirect_jump, transfer(block, progress, target));
}

static void explain_avx512(void)
{
    pp_warn("the program uses AVX-512, which Valgrind cannot run, and is about to get SIGILL. "
            "Build it without (-mno-avx512f, or -march=x86-64-v3 in place of -march=native).");
}

static void follow_end(struct pp_block *block, const struct progress *progress, const IRSB *in)
{
    enum { EVEX_PREFIX = 0x62 };
    Addr target = in->next->tag == Iex_Const ? in->next->Iex.Const.con->Ico.U64 : 0;
    if (in->jumpkind == Ijk_Ret)
        PP_IR_CALL(block, NULL, pp_on_return,
                   mkIRExprVec_3(in->next, get_sp(block), progress->primary));
    else if (in->jumpkind == Ijk_Call && !target)
        PP_IR_CALL(block, NULL, pp_on_indirect_call, transfer(block, progress, in->next));
    else if (in->jumpkind == Ijk_Call && target != block->next_instruction)
        PP_IR_CALL(block, NULL, pp_on_call,
                   transfer(block, progress, pp_ir_word((uintptr_t)pp_function_called(target))));
    else if (in->jumpkind == Ijk_Boring && !target)
        follow_indirect_jump(block, progress, in->next);
    else if (in->jumpkind == Ijk_Boring)
        follow_direct_jump(block, progress, target, NULL);
    else if (in->jumpkind == Ijk_NoDecode && target && *(const uint8_t *)target == EVEX_PREFIX)
        PP_IR_CALL(block, NULL, explain_avx512, mkIRExprVec_0());
}

static void instrument_statement(struct pp_block *block, struct progress *progress,
                                 IRStmt *statement)
{
    if (statement->tag == Ist_IMark) {
        block->instruction = statement->Ist.IMark.addr;
        block->next_instruction = block->instruction + statement->Ist.IMark.len;
        progress->pending[pp_model.instructions]++;
    }
    if (statement->tag == Ist_Put && statement->Ist.Put.offset == block->layout->offset_SP)
        progress->sets_sp = true;
    if (pp_model.counts_cycles)
        progress->pending[pp_model.cycles] += statement_price(statement);
    if (pp_caches.simulated)
        pp_instrument_caches(block, statement);
    if (statement->tag == Ist_Exit) {
        flush(block, progress);
        if (statement->Ist.Exit.jk == Ijk_Boring) {
            progress->has_branched = true;
            follow_direct_jump(block, progress, statement->Ist.Exit.dst->Ico.U64,
                               statement->Ist.Exit.guard);
        }
    }
    addStmtToIRSB(block->out, statement);
}

IRSB *pp_instrument(VgCallbackClosure *closure, IRSB *in, const VexGuestLayout *layout,
                    const VexGuestExtents *extents, const VexArchInfo *host, IRType guest_word,
                    IRType host_word)
{
    (void)closure, (void)extents, (void)host, (void)guest_word, (void)host_word;
    if (!pp_compatibility.instrumenting)
        return in;
    struct pp_block block = {.out = deepCopyIRSBExceptStmts(in), .layout = layout};
    struct progress progress = {0};
    if (pp_model.counts_cycles)
        progress.pending[pp_model.cycles] = pp_model.parameters[PP_BLOCK_COST];
    Int i = 0;
    /* What comes before the first instruction is the core's, as the check for changed code. */
    for (; i < in->stmts_used && in->stmts[i]->tag != Ist_IMark; i++)
        addStmtToIRSB(block.out, in->stmts[i]);
    for (; i < in->stmts_used; i++)
        instrument_statement(&block, &progress, in->stmts[i]);
    flush(&block, &progress);
    if (pp_caches.simulated)
        pp_instrument_last_branch(&block, in);
    follow_end(&block, &progress, in);
    return block.out;
}
