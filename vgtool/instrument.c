/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Adds to each block its counts, inline, and has the other instrumenters add theirs. */
#include "instrument.h"

#include "instrument_calls.h"
#include "instrument_lines.h"
#include "instrument_locks.h"
#include "vgtool/compat/callgrind.h"
#include "vgtool/cost_model/caches.h"
#include "vgtool/cost_model/instrument_caches.h"
#include "vgtool/cost_model/prices.h"
#include "vgtool/native/instrument_floats.h"
#include "vgtool/native/processor.h"
#include "vgtool/native/translation.h"
#include "vgtool/spins/clocks.h"
#include "vgtool/spins/spins.h"

static uint32_t expression_price(const IRExpr *expression)
{
    switch (expression->tag) {
    case Iex_Load:
        return pp_prices.loads[expression->Iex.Load.ty - Ity_INVALID];
    case Iex_Unop:
        return pp_prices.operations[expression->Iex.Unop.op - Iop_INVALID];
    case Iex_Binop:
        return pp_prices.operations[expression->Iex.Binop.op - Iop_INVALID];
    case Iex_Triop:
        return pp_prices.operations[expression->Iex.Triop.details->op - Iop_INVALID];
    case Iex_Qop:
        return pp_prices.operations[expression->Iex.Qop.details->op - Iop_INVALID];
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
        return pp_prices.loads[Ity_I32 - Ity_INVALID];
    case Ist_Store:
    case Ist_StoreG:
    case Ist_CAS:
    case Ist_MBE:
        return pp_prices.parameters[PP_STORE_COST];
    default:
        return 0;
    }
}

static void price_line(struct pp_block *block, struct pp_progress *progress, bool begins)
{
    pp_lines_price(block, progress->pending[PP_PRIMARY] - progress->in_lines, begins);
    progress->in_lines = progress->pending[PP_PRIMARY];
}

/* `may_go_on`: the program may leave the block here, and live. */
static void flush(struct pp_block *block, struct pp_progress *progress, bool may_go_on)
{
    price_line(block, progress, false);
    if (may_go_on)
        pp_lines_end_stretch(block);
    progress->in_lines = 0;
    for (unsigned counter = 0; counter < PP_INLINE_COUNTERS; counter++) {
        uint64_t amount = progress->pending[counter];
        progress->pending[counter] = 0;
        if (amount == 0)
            continue;
        Int offset = pp_counter_offset(block, counter);
        if (block->may_count_first && amount <= INT32_MAX) {
            pp_prefix_add(offset, (uint32_t)amount);
            continue;
        }
        IRExpr *sum =
            pp_ir_binary(block, Iop_Add64, pp_ir_counter(block, counter), pp_ir_word(amount));
        addStmtToIRSB(block->out, IRStmt_Put(offset, sum));
        if (counter == PP_PRIMARY)
            progress->primary = sum;
    }
    block->may_count_first = false;
}

static Int first_instruction(const IRSB *block)
{
    Int i = 0;
    while (i < block->stmts_used && block->stmts[i]->tag != Ist_IMark)
        i++;
    return i;
}

static bool is_landmark(const IRStmt *statement)
{
    return statement->tag == Ist_IMark || statement->tag == Ist_Exit;
}

/* Both forms of a block have the same instructions and exits. Goes from one to the next. */
static uint32_t price_plain_stretch(struct pp_progress *progress)
{
    uint32_t price = 0;
    while (++progress->priced < pp_plain_block->stmts_used &&
           !is_landmark(pp_plain_block->stmts[progress->priced]))
        price += statement_price(pp_plain_block->stmts[progress->priced]);
    return price;
}

static bool instruction_may_fault(const IRSB *in, Int mark)
{
    for (Int i = mark + 1; i < in->stmts_used && in->stmts[i]->tag != Ist_IMark; i++) {
        const IRStmt *statement = in->stmts[i];
        if (statement->tag != Ist_WrTmp) {
            if (statement->tag != Ist_Put && statement->tag != Ist_NoOp)
                return true;
            continue;
        }
        const IRExpr *value = statement->Ist.WrTmp.data;
        if (value->tag == Iex_Load ||
            (value->tag == Iex_Binop && value->Iex.Binop.op >= Iop_DivU32 &&
             value->Iex.Binop.op <= Iop_DivModS128to64))
            return true;
    }
    return false;
}

static void instrument_statement(struct pp_block *block, struct pp_progress *progress,
                                 const IRSB *in, Int index)
{
    IRStmt *statement = in->stmts[index];
    if (statement->tag == Ist_IMark) {
        /* What ran before a fault counts, and the instruction itself once it is tried again. */
        bool ends_wait = pp_spins_examine(in, index);
        if (block->instruction &&
            (ends_wait || (pp_faults_are_precise && instruction_may_fault(in, index))))
            flush(block, progress, true);
        if (ends_wait)
            pp_lines_avoid_prefix();
        pp_spins_add_mark(block, statement->Ist.IMark.addr);
        if (block->instruction)
            price_line(block, progress, false);
        block->instruction = statement->Ist.IMark.addr;
        block->next_instruction = block->instruction + statement->Ist.IMark.len;
        progress->pending[pp_driver.instruction_counter]++;
        price_line(block, progress, true);
    }
    if (statement->tag == Ist_Put && statement->Ist.Put.offset == block->layout->offset_SP)
        progress->sets_sp = true;
    if (pp_prices.counts_cycles && !pp_plain_block)
        progress->pending[pp_prices.cycle_counter] += statement_price(statement);
    if (pp_caches.simulated)
        pp_instrument_caches(block, statement);
    if (statement->tag == Ist_Dirty)
        pp_clocks_instrument(block, statement->Ist.Dirty.details);
    if (statement->tag == Ist_Exit) {
        flush(block, progress, statement->Ist.Exit.jk != Ijk_SigSEGV || pp_faults_are_precise);
        if (statement->Ist.Exit.jk == Ijk_Boring) {
            progress->has_branched = true;
            pp_instrument_lock(block, in, index);
            pp_spins_add_branch(block, statement);
            pp_instrument_jump(block, progress, statement->Ist.Exit.dst->Ico.U64,
                               statement->Ist.Exit.guard);
        }
    }
    if (pp_plain_block && is_landmark(statement))
        progress->pending[pp_prices.cycle_counter] += price_plain_stretch(progress);
    pp_instrument_floats(block, in, index);
}

IRSB *pp_instrument(VgCallbackClosure *closure, IRSB *in, const VexGuestLayout *layout,
                    const VexGuestExtents *extents, const VexArchInfo *host, IRType guest_word,
                    IRType host_word)
{
    (void)closure, (void)host, (void)guest_word, (void)host_word;
    struct pp_block block = {.out = deepCopyIRSBExceptStmts(in), .layout = layout};
    /* What comes before the first instruction is the core's, as the check for changed code. */
    Int first = first_instruction(in);
    for (Int i = 0; i < first; i++)
        if (in->stmts[i]->tag != Ist_NoOp)
            addStmtToIRSB(block.out, in->stmts[i]);
    if (!pp_callgrind.instrumenting) {
        for (Int i = first; i < in->stmts_used; i++) {
            if (in->stmts[i]->tag == Ist_IMark)
                block.instruction = in->stmts[i]->Ist.IMark.addr;
            pp_instrument_floats(&block, in, i);
        }
        return block.out;
    }
    struct pp_progress progress = {.priced =
                                       pp_plain_block ? first_instruction(pp_plain_block) : 0};
    if (pp_prices.counts_cycles)
        progress.pending[pp_prices.cycle_counter] = pp_prices.parameters[PP_BLOCK_COST];
    /* What the core has put first may leave the block. */
    block.may_count_first =
        block.out->stmts_used == 0 && !pp_faults_are_precise && pp_prefix_can_count();
    pp_lines_begin_block(&block, extents->base[0]);
    pp_instrument_entry(&block, extents->base[0]);
    for (Int i = first; i < in->stmts_used; i++)
        instrument_statement(&block, &progress, in, i);
    flush(&block, &progress, true);
    if (pp_caches.simulated)
        pp_instrument_last_branch(&block, in);
    pp_instrument_end(&block, &progress, in);
    pp_lines_end_block();
    return block.out;
}
