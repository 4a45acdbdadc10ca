/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "format/warning.h"
#include "instrument_floats.h"
#include "processor.h"
#include "vgtool/core/guest.h"
#include "vgtool/regions/iterations.h"

void pp_processor_start(void)
{
}

/* On a real processor, our own stores between an exclusive load and its store may make that fail
 * now and then, or for ever. So VEX makes a compare-and-swap of the pair. */
void pp_processor_prepare(VexTranslateArgs *arguments)
{
    arguments->abiinfo_both.guest__use_fallback_LLSC = True;
}

void pp_processor_mend(IRSB *block)
{
    (void)block;
}

void pp_processor_trim(IRSB *block)
{
    (void)block;
}

static void explain_sve(void)
{
    pp_warn(PP_WARNING_UNSUPPORTED_CODE,
            "the program uses SVE, which Valgrind cannot run, and is about to get SIGILL. Build it "
            "without (-march=armv8-a in place of -mcpu=native).");
}

void pp_processor_explain_unknown(struct pp_block *block, Addr address)
{
    enum { SVE = 2 };
    if (pp_bits(pp_instruction_at(address), 25, 4) == SVE)
        PP_IR_CALL(block, NULL, explain_sve, mkIRExprVec_0());
}

bool pp_prefix_can_count(void)
{
    return false;
}

void pp_prefix_count_run(uint32_t stretch)
{
    tl_assert2(0, "no prefix for stretch %u", stretch);
}

void pp_prefix_add(Int offset, uint32_t amount)
{
    tl_assert2(0, "no prefix to add %u at %d", amount, offset);
}

static void on_setting_modes(uint64_t modes)
{
    enum { FLUSH_TO_ZERO = 1 << 24 };
    if (modes & FLUSH_TO_ZERO)
        pp_warn(PP_WARNING_UNSUPPORTED_CODE,
                "the program turns flush-to-zero on, which Valgrind ignores on arm64: it may "
                "compute other values here, and take other paths.");
}

static void on_reading_flags(void)
{
    pp_iterations_doubt_last(PP_FLOAT_FLAGS);
    pp_iterations_doubt(PP_FLOAT_FLAGS);
}

/* Code that wants the flags masks them at once; a switch of context only stores them. */
static bool reads_flags(const IRSB *in, Int index)
{
    enum { NEARBY_INSTRUCTIONS = 3, AND_CONSTANT = 0x24 };
    if ((pp_instruction_at(in->stmts[index]->Ist.IMark.addr) & ~31U) != 0xd53b4420) /* mrs fpsr */
        return false;
    for (int seen = 0; ++index < in->stmts_used && seen < NEARBY_INSTRUCTIONS;) {
        if (in->stmts[index]->tag != Ist_IMark)
            continue;
        seen++;
        if (pp_bits(pp_instruction_at(in->stmts[index]->Ist.IMark.addr), 23, 6) == AND_CONSTANT)
            return true;
    }
    return false;
}

void pp_instrument_floats(struct pp_block *block, const IRSB *in, Int index)
{
    IRStmt *statement = in->stmts[index];
    addStmtToIRSB(block->out, statement);
    if (statement->tag == Ist_IMark && reads_flags(in, index))
        PP_IR_CALL(block, NULL, on_reading_flags, mkIRExprVec_0());
    if (statement->tag == Ist_Put && statement->Ist.Put.offset == PP_REGISTER(FPCR)) {
        IRExpr *modes = pp_ir_let(block, IRExpr_Unop(Iop_32Uto64, statement->Ist.Put.data));
        PP_IR_CALL(block, NULL, on_setting_modes, mkIRExprVec_1(modes));
    }
}
