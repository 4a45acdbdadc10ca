/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One superblock as it is being instrumented, and shorthand for the IR that goes into it. */
#ifndef PP_BLOCK_H
#define PP_BLOCK_H

#include "core.h"

struct pp_block {
    IRSB *out;
    const VexGuestLayout *layout;
    Addr instruction; /* the current one */
    Addr next_instruction;
    bool restores_float_modes; /* an instruction so far may have, and not ended the block */
    bool counts_lines;
    bool may_count_first; /* in its prefix: nothing so far can leave it, or look at a count */
    /* For the cache simulation. */
    uint64_t fetched_line;
    const IRExpr *loaded_address;
    Int loaded_size;
};

static inline IRExpr *pp_ir_word(uint64_t value)
{
    return IRExpr_Const(IRConst_U64(value));
}

/* IR must stay flat, so each step gets a temporary. */
static inline IRExpr *pp_ir_let(struct pp_block *block, IRExpr *expression)
{
    IRTemp temporary = newIRTemp(block->out->tyenv, typeOfIRExpr(block->out->tyenv, expression));
    addStmtToIRSB(block->out, IRStmt_WrTmp(temporary, expression));
    return IRExpr_RdTmp(temporary);
}

static inline IRExpr *pp_ir_binary(struct pp_block *block, IROp operation, IRExpr *a, IRExpr *b)
{
    return pp_ir_let(block, IRExpr_Binop(operation, a, b));
}

static inline IRExpr *pp_ir_load(struct pp_block *block, IRExpr *address)
{
    return pp_ir_let(block, IRExpr_Load(Iend_LE, Ity_I64, address));
}

static inline Int pp_counter_offset(const struct pp_block *block, unsigned counter)
{
    return block->layout->total_sizeB + (Int)(counter * sizeof(uint64_t));
}

static inline IRExpr *pp_ir_counter(struct pp_block *block, unsigned counter)
{
    return pp_ir_let(block, IRExpr_Get(pp_counter_offset(block, counter), Ity_I64));
}

static inline void pp_ir_call(struct pp_block *block, IRExpr *guard, const char *name,
                              uintptr_t helper, IRExpr **arguments)
{
    IRDirty *call = unsafeIRDirty_0_N(0, name, (void *)helper, arguments);
    if (guard)
        call->guard = guard;
    block->may_count_first = false;
    addStmtToIRSB(block->out, IRStmt_Dirty(call));
}

/* `guard` may be NULL. */
#define PP_IR_CALL(block, guard, helper, arguments)                                                \
    pp_ir_call(block, guard, #helper, (uintptr_t)(helper), arguments)

#endif
