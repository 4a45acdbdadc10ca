/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A large program's speed follows the size of its translations, and much of that is
 * stores to the guest's state which nothing reads. */
#include "processor.h"
#include "translation.h"
#include "vgtool/core/guest.h"

static bool puts_constant(const IRStmt *statement, Int offset)
{
    return statement->tag == Ist_Put && statement->Ist.Put.offset == offset &&
           statement->Ist.Put.data->tag == Iex_Const;
}

/* VEX keeps the flags as an operation and three operands, and clears those that the operation does
 * not use, for the sake of Memcheck. */
static void drop_unused_flag_operands(IRSB *block)
{
    /* Its AMD64G_CC_OP_*, which no installed header has; a test holds them to the processor. */
    enum { COPY = 0, LAST_SUBTRACTION = 8, FIRST_LOGIC = 17, LAST_LOGIC = 20, UNKNOWN = 255 };
    uint64_t operation = UNKNOWN;
    for (Int i = 0; i < block->stmts_used; i++) {
        const IRStmt *statement = block->stmts[i];
        if (puts_constant(statement, PP_REGISTER(CC_OP)))
            operation = statement->Ist.Put.data->Iex.Const.con->Ico.U64;
        else if (statement->tag == Ist_IMark ||
                 (statement->tag == Ist_Put && statement->Ist.Put.offset == PP_REGISTER(CC_OP)))
            operation = UNKNOWN;
        bool uses_one = operation == COPY || (operation >= FIRST_LOGIC && operation <= LAST_LOGIC);
        if ((uses_one && puts_constant(statement, PP_REGISTER(CC_DEP2))) ||
            ((uses_one || operation <= LAST_SUBTRACTION) &&
             puts_constant(statement, PP_REGISTER(CC_NDEP))))
            block->stmts[i] = IRStmt_NoOp();
    }
}

/* Each way out sets the instruction pointer anyway. That of a jump through a pointer stays, to
 * show where a bad one was. */
static void drop_last_instruction_pointer(IRSB *block)
{
    if (block->next->tag != Iex_Const && block->jumpkind != Ijk_Ret)
        return;
    for (Int i = block->stmts_used - 1; i >= 0 && block->stmts[i]->tag != Ist_Dirty; i--) {
        if (puts_constant(block->stmts[i], block->offsIP)) {
            block->stmts[i] = IRStmt_NoOp();
            return;
        }
    }
}

void pp_processor_trim(IRSB *block)
{
    drop_unused_flag_operands(block);
    if (!pp_faults_are_precise)
        drop_last_instruction_pointer(block);
}
