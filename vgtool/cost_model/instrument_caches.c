/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Feeds the cache simulation. Most accesses hit the line that their set used last, which changes
 * nothing; generated code checks that itself, and calls a helper only otherwise. */
#include "instrument_caches.h"

#include "caches.h"
#include "engine/stretches.h"

static uint64_t stretch_of(const struct pp_block *block)
{
    return block->counts_lines ? pp_stretch_for_costs(block->instruction) : PP_NO_STRETCH;
}

static IRExpr **with_stretch(const struct pp_block *block, IRExpr *first, IRExpr *second)
{
    return mkIRExprVec_3(first, second, pp_ir_word(stretch_of(block)));
}

/* VEX sets a helper's arguments up even where it does not call it, so they are few. */
static IRExpr **describe_access(const struct pp_block *block, IRExpr *address, uint64_t size)
{
    return mkIRExprVec_2(address, pp_ir_word(stretch_of(block) << PP_ACCESS_SIZE_BITS | size));
}

static void fetch(struct pp_block *block)
{
    const struct pp_cache *cache = &pp_caches.i1;
    uint64_t first = block->instruction >> cache->line_bits;
    uint64_t last = (block->next_instruction - 1) >> cache->line_bits;
    if (!cache->tags || last == block->fetched_line ||
        block->next_instruction == block->instruction)
        return;
    IRExpr *not_recent = NULL;
    if (first == last || first == block->fetched_line) {
        IRExpr *recent = pp_ir_load(block, pp_ir_word((uintptr_t)pp_cache_set(cache, last)));
        not_recent = pp_ir_binary(block, Iop_CmpNE64, recent, pp_ir_word(last));
    }
    PP_IR_CALL(block, not_recent, pp_on_fetch,
               describe_access(block, pp_ir_word(block->instruction),
                               block->next_instruction - block->instruction));
    block->fetched_line = last;
}

static IRExpr *shift_right(struct pp_block *block, IRExpr *value, unsigned bits)
{
    return pp_ir_binary(block, Iop_Shr64, value, IRExpr_Const(IRConst_U8((UChar)bits)));
}

/* The set is that of the first byte and the line that of the last, so a straddle never matches. */
static IRExpr *is_not_recent(struct pp_block *block, IRExpr *address, uint64_t size)
{
    const struct pp_cache *cache = &pp_caches.d1;
    Int set_bits = VG_(log2)(cache->ways * (UInt)sizeof(*cache->tags));
    if (set_bits < 0 || set_bits > (Int)cache->line_bits + 8 || cache->set_mask == 0)
        return NULL;
    IRExpr *moved =
        (unsigned)set_bits <= cache->line_bits
            ? shift_right(block, address, cache->line_bits - (unsigned)set_bits)
            : pp_ir_binary(
                  block, Iop_Shl64, address,
                  IRExpr_Const(IRConst_U8((UChar)((unsigned)set_bits - cache->line_bits))));
    IRExpr *offset = pp_ir_binary(block, Iop_And64, moved, pp_ir_word(cache->set_mask << set_bits));
    IRExpr *set = pp_ir_binary(block, Iop_Add64, offset, pp_ir_word((uintptr_t)cache->tags));
    IRExpr *end = pp_ir_binary(block, Iop_Add64, address, pp_ir_word(size - 1));
    return pp_ir_binary(block, Iop_CmpNE64, pp_ir_load(block, set),
                        shift_right(block, end, cache->line_bits));
}

static void access_data(struct pp_block *block, IRExpr *address, Int size, IRExpr *guard)
{
    if (!pp_caches.d1.tags)
        return;
    /* The store of a read-modify-write always hits. */
    if (block->loaded_address && block->loaded_size == size &&
        eqIRAtom(block->loaded_address, address))
        return;
    block->loaded_address = guard ? NULL : address;
    block->loaded_size = size;
    uint64_t bytes = PP_MIN((uint64_t)size, (uint64_t)1 << pp_caches.d1.line_bits);
    PP_IR_CALL(block, guard ? guard : is_not_recent(block, address, bytes), pp_on_access,
               describe_access(block, address, PP_MIN(bytes, 255U)));
}

static Int size_of(const struct pp_block *block, const IRExpr *data)
{
    return sizeofIRType(typeOfIRExpr(block->out->tyenv, data));
}

static void branch(struct pp_block *block, const IRStmt *exit)
{
    IRExpr *taken = pp_ir_let(block, IRExpr_Unop(Iop_1Uto64, exit->Ist.Exit.guard));
    /* VEX may have inverted the condition. */
    if (exit->Ist.Exit.dst->Ico.U64 == block->next_instruction)
        taken = pp_ir_binary(block, Iop_Xor64, taken, pp_ir_word(1));
    IRExpr *address = pp_ir_word(block->instruction);
    if (block->counts_lines)
        PP_IR_CALL(block, NULL, pp_on_branch_of_line, with_stretch(block, address, taken));
    else
        PP_IR_CALL(block, NULL, pp_on_branch, mkIRExprVec_2(address, taken));
}

void pp_instrument_caches(struct pp_block *block, const IRStmt *statement)
{
    switch (statement->tag) {
    case Ist_IMark:
        fetch(block);
        break;
    case Ist_WrTmp: {
        const IRExpr *data = statement->Ist.WrTmp.data;
        if (data->tag == Iex_Load)
            access_data(block, data->Iex.Load.addr, sizeofIRType(data->Iex.Load.ty), NULL);
        break;
    }
    case Ist_Store:
        access_data(block, statement->Ist.Store.addr, size_of(block, statement->Ist.Store.data),
                    NULL);
        break;
    case Ist_StoreG: {
        const IRStoreG *store = statement->Ist.StoreG.details;
        access_data(block, store->addr, size_of(block, store->data), store->guard);
        break;
    }
    case Ist_LoadG: {
        const IRLoadG *load = statement->Ist.LoadG.details;
        access_data(block, load->addr, size_of(block, load->alt), load->guard);
        break;
    }
    case Ist_CAS: {
        const IRCAS *swap = statement->Ist.CAS.details;
        access_data(block, swap->addr, size_of(block, swap->dataLo) * (swap->dataHi ? 2 : 1), NULL);
        break;
    }
    case Ist_Dirty: {
        const IRDirty *helper = statement->Ist.Dirty.details;
        if (helper->mFx != Ifx_None)
            access_data(block, helper->mAddr, helper->mSize, NULL);
        break;
    }
    case Ist_Exit:
        if (statement->Ist.Exit.jk == Ijk_Boring)
            branch(block, statement);
        break;
    default:
        break;
    }
}

/* Returns are taken to be predicted. */
void pp_instrument_last_branch(struct pp_block *block, const IRSB *in)
{
    if (in->next->tag != Iex_Const && (in->jumpkind == Ijk_Boring || in->jumpkind == Ijk_Call))
        PP_IR_CALL(block, NULL, pp_on_indirect_branch,
                   with_stretch(block, pp_ir_word(block->instruction), in->next));
}
