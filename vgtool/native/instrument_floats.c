/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "instrument_floats.h"

#include "float_ops.h"
#include "scalar_loads.h"
#include "vgtool/hazards/hazards.h"
#include "vgtool/regions/iterations.h"

enum { VEX3_PREFIX = 0xc4, VEX2_PREFIX = 0xc5, TWO_BYTE_OPCODE = 0x0f, CONVERT_INTEGER = 0x2a };

/* The IR does not tell which unit an operation is for, nor which instruction it is a part of. */
static const uint8_t *skip_prefixes(Addr instruction)
{
    const uint8_t *code = (const uint8_t *)instruction;
    while ((*code & 0xf0) == 0x40 ||
           (*code && VG_(strchr)("\x26\x2e\x36\x3e\x64\x65\x66\x67\xf2\xf3", (char)*code)))
        code++;
    return code;
}

static bool is_x87(const uint8_t *code)
{
    return (*code & 0xf8) == 0xd8;
}

static uint8_t sse_opcode(const uint8_t *code)
{
    return code[*code == VEX3_PREFIX ? 3 : *code == VEX2_PREFIX ? 2 : *code == TWO_BYTE_OPCODE];
}

static const IRExpr *definition(const IRSB *in, Int before, const IRExpr *atom)
{
    for (Int i = before - 1; i >= 0 && atom->tag == Iex_RdTmp; i--)
        if (in->stmts[i]->tag == Ist_WrTmp && in->stmts[i]->Ist.WrTmp.tmp == atom->Iex.RdTmp.tmp)
            return in->stmts[i]->Ist.WrTmp.data;
    return atom;
}

/* Returns how many there are; 0 for what is no operation. */
static unsigned list_operands(IRExpr *value, IROp *operation, IRExpr **operands[4])
{
    switch (value->tag) {
    case Iex_Unop:
        *operation = value->Iex.Unop.op;
        operands[0] = &value->Iex.Unop.arg;
        return 1;
    case Iex_Binop:
        *operation = value->Iex.Binop.op;
        operands[0] = &value->Iex.Binop.arg1;
        operands[1] = &value->Iex.Binop.arg2;
        return 2;
    case Iex_Triop:
        *operation = value->Iex.Triop.details->op;
        operands[0] = &value->Iex.Triop.details->arg1;
        operands[1] = &value->Iex.Triop.details->arg2;
        operands[2] = &value->Iex.Triop.details->arg3;
        return 3;
    case Iex_Qop:
        *operation = value->Iex.Qop.details->op;
        operands[0] = &value->Iex.Qop.details->arg1;
        operands[1] = &value->Iex.Qop.details->arg2;
        operands[2] = &value->Iex.Qop.details->arg3;
        operands[3] = &value->Iex.Qop.details->arg4;
        return 4;
    default:
        return 0;
    }
}

static struct pp_float_op choose_fused(const uint8_t *code, bool is_double, const IRExpr *addend)
{
    enum {
        FIRST_FMA3 = 0x96,
        ADD = 0x8,
        SUBTRACT = 0xa,
        NEGATED_ADD = 0xc,
        NEGATED_SUBTRACT = 0xe
    };
    if (sse_opcode(code) < FIRST_FMA3)
        return (struct pp_float_op){0};
    unsigned kind = sse_opcode(code) & 0xe;
    /* The others add in one lane and subtract in the next. */
    bool subtracts = kind >= ADD ? kind == SUBTRACT || kind == NEGATED_ADD
                                 : addend->tag == Iex_Unop && (addend->Iex.Unop.op == Iop_NegF64 ||
                                                               addend->Iex.Unop.op == Iop_NegF32);
    return pp_fused_op(is_double, subtracts, kind == NEGATED_ADD || kind == NEGATED_SUBTRACT);
}

static IRExpr *operand_address(unsigned index)
{
    return pp_ir_word((uintptr_t)&pp_float_operands[index]);
}

static void call_helper(struct pp_block *block, struct pp_float_op op, IRExpr **operands[])
{
    for (unsigned i = 0; i < op.operands; i++)
        addStmtToIRSB(block->out, IRStmt_Store(Iend_LE, operand_address(i), *operands[i]));
    IRDirty *call = unsafeIRDirty_0_N(0, "pp_float_helper", (void *)(uintptr_t)op.run,
                                      mkIRExprVec_1(IRExpr_GSPTR()));
    call->mFx = Ifx_Modify;
    call->mAddr = operand_address(0);
    call->mSize = sizeof(pp_float_operands);
    call->nFxState = 1;
    VG_(memset)(call->fxState, 0, sizeof(call->fxState));
    call->fxState[0].fx = Ifx_Modify;
    call->fxState[0].offset = offsetof(VexGuestAMD64State, guest_SSEROUND);
    call->fxState[0].size = sizeof(ULong);
    addStmtToIRSB(block->out, IRStmt_Dirty(call));
}

static IRExpr *load_operand(const struct pp_block *block, unsigned index, const IRExpr *like)
{
    return IRExpr_Load(Iend_LE, typeOfIRExpr(block->out->tyenv, like), operand_address(index));
}

static void replace_operation(struct pp_block *block, const IRSB *in, Int index)
{
    IRExpr **value = &in->stmts[index]->Ist.WrTmp.data;
    IRType type = typeOfIRTemp(in->tyenv, in->stmts[index]->Ist.WrTmp.tmp);
    IROp operation = Iop_INVALID;
    IRExpr **operands[4];
    unsigned count = list_operands(*value, &operation, operands);
    struct pp_float_op op = pp_sse_op(operation);
    bool is_fused = operation == Iop_MAddF32 || operation == Iop_MAddF64;
    if (!count || (!op.run && !is_fused && !pp_x87_op(operation).run))
        return;
    const uint8_t *code = skip_prefixes(block->instruction);
    const IRExpr *last = definition(in, index, *operands[count - 1]);
    if (is_x87(code)) {
        op = pp_x87_op(operation);
    } else if (is_fused) {
        op = choose_fused(code, operation == Iop_MAddF64, last);
    } else if (operation == Iop_F64toF32 && sse_opcode(code) == CONVERT_INTEGER &&
               last->tag == Iex_Binop && last->Iex.Binop.op == Iop_I64StoF64) {
        op = pp_long_to_float;
        *operands[count - 1] = last->Iex.Binop.arg2;
    } else if (!pp_float_modes_are_used && !block->restores_float_modes) {
        return;
    }
    if (!op.run)
        return;
    IRExpr ***used = operands + count - op.operands;
    if (pp_watches_denormals || is_x87(code))
        addStmtToIRSB(block->out,
                      IRStmt_Store(Iend_LE, pp_ir_word((uintptr_t)&pp_float_instruction),
                                   pp_ir_word(block->instruction)));
    call_helper(block, op, used);
    if (op.only_prepares)
        for (unsigned i = 0; i < op.operands; i++)
            *used[i] = pp_ir_let(block, load_operand(block, i, *used[i]));
    else
        *value = IRExpr_Load(Iend_LE, type, operand_address(0));
}

static bool calls(const IRStmt *statement, const char *helper)
{
    const IRCallee *callee = NULL;
    if (statement->tag == Ist_Dirty)
        callee = statement->Ist.Dirty.details->cee;
    else if (statement->tag == Ist_WrTmp && statement->Ist.WrTmp.data->tag == Iex_CCall)
        callee = statement->Ist.WrTmp.data->Iex.CCall.cee;
    return callee && VG_(strstr)(callee->name, helper);
}

static bool has_call(const IRSB *in, const char *helper)
{
    for (Int i = 0; i < in->stmts_used; i++)
        if (calls(in->stmts[i], helper))
            return true;
    return false;
}

static bool keeps_only_flags(const IRStmt *statement)
{
    const IRExpr *value = statement->tag == Ist_WrTmp ? statement->Ist.WrTmp.data : NULL;
    if (!value || value->tag != Iex_Binop || value->Iex.Binop.arg2->tag != Iex_Const)
        return false;
    const IRConst *mask = value->Iex.Binop.arg2->Iex.Const.con;
    return (value->Iex.Binop.op == Iop_And32 && mask->Ico.U32 <= PP_MXCSR_FLAGS) ||
           (value->Iex.Binop.op == Iop_And8 && mask->Ico.U8 <= PP_MXCSR_FLAGS);
}

static bool comes_from_load(const IRSB *in, Int before, const IRExpr *atom)
{
    const IRExpr *value = definition(in, before, atom);
    while (value->tag == Iex_Unop)
        value = definition(in, before, value->Iex.Unop.arg);
    return value->tag == Iex_Load;
}

/* Most code that stores MXCSR wants its modes. Code that wants its flags masks the rest away, as
 * fetestexcept and _MM_GET_EXCEPTION_STATE do, or stores the x87's status word beside it. */
static bool reads_flags(const IRSB *in, Int store)
{
    enum { NEARBY_INSTRUCTIONS = 6 };
    int distance = 0;
    for (Int i = 0; i < in->stmts_used; i++) {
        const IRStmt *statement = in->stmts[i];
        if (statement->tag == Ist_IMark) {
            const uint8_t *code = skip_prefixes(statement->Ist.IMark.addr);
            if ((code[0] == 0xdf && code[1] == 0xe0) ||
                (code[0] == 0xdd && (code[1] & 0x38) == 0x38))
                return true;
            distance += i > store;
        }
        if (i > store && distance <= NEARBY_INSTRUCTIONS && keeps_only_flags(statement) &&
            comes_from_load(in, i, statement->Ist.WrTmp.data->Iex.Binop.arg1))
            return true;
    }
    return false;
}

static void on_reading_flags(void)
{
    /* Until now no flag was kept, so those that the last iteration raised are missing. */
    if (!pp_float_modes_are_used)
        pp_iterations_doubt_last(PP_FLOAT_FLAGS);
    pp_iterations_doubt(PP_FLOAT_FLAGS);
    pp_float_use_modes();
}

void pp_instrument_floats(struct pp_block *block, const IRSB *in, Int index)
{
    IRStmt *statement = in->stmts[index];
    if (statement->tag == Ist_WrTmp)
        replace_operation(block, in, index);
    if (calls(statement, "create_mxcsr") && reads_flags(in, index))
        PP_IR_CALL(block, NULL, on_reading_flags, mkIRExprVec_0());
    /* As feclearexcept and feholdexcept do, before the flags are read. */
    if (calls(statement, "FSTENV") && has_call(in, "check_ldmxcsr"))
        PP_IR_CALL(block, NULL, pp_float_use_modes, mkIRExprVec_0());
    block->restores_float_modes |= calls(statement, "XRSTOR_COMPONENT_1");
    pp_add_joining_lanes(block, statement);
}
