/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "scalar_loads.h"

#include "translation.h"
#include "vgtool/core/guest.h"

enum { VECTOR_BYTES = 16, LOOKS_BACK = 24 };

static bool overlaps(Int offset, IRType type, Int vector)
{
    return offset < vector + VECTOR_BYTES && offset + sizeofIRType(type) > vector;
}

/* The store of a whole vector that was the last use of the register at `offset`, or NULL. A
 * fault's handler must find all that earlier instructions stored. */
static IRStmt **last_whole_store(IRSB *out, Int offset)
{
    for (Int i = out->stmts_used - 1; i >= 0 && i >= out->stmts_used - LOOKS_BACK; i--) {
        const IRStmt *each = out->stmts[i];
        const IRExpr *value = each->tag == Ist_WrTmp ? each->Ist.WrTmp.data : NULL;
        if (each->tag == Ist_Dirty || each->tag == Ist_Exit ||
            (each->tag == Ist_IMark && pp_faults_are_precise) ||
            (value && value->tag == Iex_Get &&
             overlaps(value->Iex.Get.offset, value->Iex.Get.ty, offset)))
            return NULL;
        if (each->tag != Ist_Put)
            continue;
        IRType type = typeOfIRExpr(out->tyenv, each->Ist.Put.data);
        if (overlaps(each->Ist.Put.offset, type, offset))
            return each->Ist.Put.offset == offset && type == Ity_V128 ? &out->stmts[i] : NULL;
    }
    return NULL;
}

static IRStmt *join_with_zeros(struct pp_block *block, IRStmt *put)
{
    IRExpr *lane = put->Ist.Put.data;
    IRType type = typeOfIRExpr(block->out->tyenv, lane);
    IRStmt **zeros = type == Ity_I32 || type == Ity_I64
                         ? last_whole_store(block->out, put->Ist.Put.offset)
                         : NULL;
    if (!zeros || (*zeros)->Ist.Put.data->tag != Iex_Const ||
        (*zeros)->Ist.Put.data->Iex.Const.con->Ico.V128 != 0)
        return put;
    *zeros = IRStmt_NoOp();
    if (type == Ity_I32)
        lane = pp_ir_let(block, IRExpr_Unop(Iop_32Uto64, lane));
    return IRStmt_Put(put->Ist.Put.offset, pp_ir_let(block, IRExpr_Unop(Iop_64UtoV128, lane)));
}

static IRStmt *take_from_last_store(struct pp_block *block, IRStmt *get)
{
    IRStmt **store = last_whole_store(block->out, get->Ist.WrTmp.data->Iex.Get.offset);
    return store ? IRStmt_WrTmp(get->Ist.WrTmp.tmp, (*store)->Ist.Put.data) : get;
}

void pp_add_joining_lanes(struct pp_block *block, IRStmt *statement)
{
    if (statement->tag == Ist_Put && statement->Ist.Put.offset >= (Int)PP_REGISTER(YMM0) &&
        statement->Ist.Put.offset < (Int)PP_REGISTER(YMM16))
        statement = join_with_zeros(block, statement);
    else if (statement->tag == Ist_WrTmp && statement->Ist.WrTmp.data->tag == Iex_Get &&
             statement->Ist.WrTmp.data->Iex.Get.ty == Ity_V128)
        statement = take_from_last_store(block, statement);
    addStmtToIRSB(block->out, statement);
}
