/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "engine/stretches.h"
#include "float_state.h"
#include "format/warning.h"
#include "processor.h"
#include "translation.h"
#include "vgtool/hazards/hazards.h"

void pp_processor_start(void)
{
    pp_float_modes_are_used = pp_watches_denormals;
}

void pp_processor_prepare(VexTranslateArgs *arguments)
{
    (void)arguments;
}

/* After a scalar fused multiply-add VEX clears the register's other lanes, which the processor
 * keeps up to bit 127. */
void pp_processor_mend(IRSB *block)
{
    bool is_fused = false;
    for (Int i = 0; i < block->stmts_used; i++) {
        const IRStmt *statement = block->stmts[i];
        if (statement->tag == Ist_IMark)
            is_fused = false;
        else if (statement->tag == Ist_WrTmp && statement->Ist.WrTmp.data->tag == Iex_Qop)
            is_fused = statement->Ist.WrTmp.data->Iex.Qop.details->op == Iop_MAddF32 ||
                       statement->Ist.WrTmp.data->Iex.Qop.details->op == Iop_MAddF64;
        else if (is_fused && statement->tag == Ist_Put &&
                 statement->Ist.Put.offset >= (Int)offsetof(VexGuestAMD64State, guest_YMM0) &&
                 statement->Ist.Put.data->tag == Iex_Const &&
                 statement->Ist.Put.data->Iex.Const.con->tag != Ico_V128)
            block->stmts[i] = IRStmt_NoOp();
    }
}

static void explain_avx512(void)
{
    pp_warn(PP_WARNING_UNSUPPORTED_CODE,
            "the program uses AVX-512, which Valgrind cannot run, and is about to get SIGILL. "
            "Build it without (-mno-avx512f, or -march=x86-64-v3 in place of -march=native).");
}

void pp_processor_explain_unknown(struct pp_block *block, Addr address)
{
    enum { EVEX_PREFIX = 0x62 };
    if (*(const uint8_t *)address == EVEX_PREFIX)
        PP_IR_CALL(block, NULL, explain_avx512, mkIRExprVec_0());
}

bool pp_prefix_can_count(void)
{
    return (uintptr_t)(&pp_stretch_counters + 1) <= INT32_MAX;
}

static void append(const char *opcode, size_t size, uintptr_t operand, size_t operand_size)
{
    tl_assert(pp_block_prefix.size + size + operand_size <= sizeof(pp_block_prefix.bytes));
    uint8_t *end = pp_block_prefix.bytes + pp_block_prefix.size;
    VG_(memcpy)(end, opcode, size);
    VG_(memcpy)(end + size, &operand, operand_size);
    pp_block_prefix.size += size + operand_size;
}

#define APPEND(opcode, operand, size) append(opcode, sizeof(opcode) - 1, (uintptr_t)(operand), size)

/* Nearly every stretch is counted this way, as most are whole blocks. It takes two
 * instructions where VEX makes nine, and no call. */
void pp_prefix_count_run(uint32_t stretch)
{
    enum { LISTING_BYTES = 23 };
    APPEND("\x48\x83\x2c\x25", &pp_stretch_counters.minus_runs[stretch], 4); /* subq $1, counter */
    APPEND("\x01\x73", LISTING_BYTES, 1);                                    /* jnc past the rest */
    APPEND("\x48\x8b\x04\x25", &pp_stretch_counters.end, 4);                 /* movq end, %rax */
    APPEND("\xc7\x00", stretch, 4);                          /* movl $stretch, (%rax) */
    APPEND("\x48\x83\x04\x25", &pp_stretch_counters.end, 4); /* addq $4, end */
    APPEND("\x04", 0, 0);
}

void pp_prefix_add(Int offset, uint32_t amount)
{
    bool is_short = amount <= INT8_MAX;
    append(is_short ? "\x48\x83\x85" : "\x48\x81\x85", 3, (uintptr_t)offset, 4);
    APPEND("", amount, is_short ? 1 : 4); /* addq $amount, offset(%rbp) */
}
