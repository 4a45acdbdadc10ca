/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "instrument_lines.h"

#include "engine/stretches.h"
#include "vgtool/native/processor.h"
#include "vgtool/native/translation.h"
#include "vgtool/regions/functions.h"

/* VEX allows a block 100 instructions. */
enum { MAX_STEPS = 128 };

/* Its number follows from its steps, so the constants in its code are filled in last. */
static struct {
    bool has_ended;
    bool in_prefix;
    Addr start;
    IRExpr *number;
    IRExpr *counter;
    uint32_t count;
    struct pp_stretch_step steps[MAX_STEPS];
} stretch;

static void list(uint64_t number)
{
    pp_stretch_list(number);
}

static void count_run(struct pp_block *block)
{
    stretch.number = pp_ir_word(0);
    stretch.counter = pp_ir_word(0);
    IRExpr *before = pp_ir_load(block, stretch.counter);
    IRExpr *after = pp_ir_binary(block, Iop_Sub64, before, pp_ir_word(1));
    addStmtToIRSB(block->out, IRStmt_Store(Iend_LE, stretch.counter, after));
    PP_IR_CALL(block, pp_ir_binary(block, Iop_CmpEQ64, before, pp_ir_word(0)), list,
               mkIRExprVec_1(stretch.number));
}

void pp_lines_begin_block(struct pp_block *block, Addr start)
{
    const struct pp_function *function = pp_map_get(&pp_called_functions, start);
    bool is_stub = (function && function->flags & PP_FUNCTION_STUB) ||
                   VG_(DebugInfo_sect_kind)(NULL, start) == Vg_SectPLT;
    stretch.count = 0;
    stretch.in_prefix = block->may_count_first;
    block->counts_lines = pp_driver.counts_lines && !is_stub;
}

void pp_lines_avoid_prefix(void)
{
    stretch.in_prefix &= stretch.count > 0;
}

void pp_lines_price(struct pp_block *block, uint64_t price, bool begins)
{
    if (!block->counts_lines || (!price && !begins))
        return;
    if (stretch.has_ended)
        pp_lines_end_block();
    if (stretch.count == 0) {
        stretch.start = block->instruction;
        stretch.has_ended = false;
        if (!pp_faults_are_precise && !stretch.in_prefix)
            count_run(block);
    }
    tl_assert(stretch.count < MAX_STEPS);
    if (begins || stretch.count == 0)
        stretch.steps[stretch.count++] = (struct pp_stretch_step){
            .offset = (uint16_t)(block->instruction - stretch.start), .begins = begins};
    pp_lines_amend(price);
}

void pp_lines_end_stretch(struct pp_block *block)
{
    if (stretch.count && !stretch.has_ended && pp_faults_are_precise)
        count_run(block);
    stretch.has_ended = true;
}

void pp_lines_amend(uint64_t price)
{
    if (stretch.count)
        stretch.steps[stretch.count - 1].price += (uint32_t)price;
}

void pp_lines_end_block(void)
{
    if (stretch.count == 0)
        return;
    uint32_t number = pp_stretch_number(stretch.start, stretch.steps, stretch.count);
    if (stretch.in_prefix) {
        pp_prefix_count_run(number);
    } else {
        stretch.number->Iex.Const.con->Ico.U64 = number;
        stretch.counter->Iex.Const.con->Ico.U64 =
            (uintptr_t)&pp_stretch_counters.minus_runs[number];
    }
    stretch.in_prefix = false;
    stretch.count = 0;
}
