/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "decode.h"

/* The last mapping that was found to hold code that stays as it is. */
static Addr first;
static Addr last;

void pp_decode_anew(void)
{
    first = last = 0;
}

bool pp_is_fixed_code(Addr address)
{
    enum { LOOKS_BACK = 16, LONGEST = 24 };
    if (address < first || address >= last) {
        const NSegment *segment = VG_(am_find_nsegment)(address);
        if (!segment || segment->kind != SkFileC || segment->hasW || !segment->hasR ||
            !segment->hasX)
            return false;
        first = segment->start + LOOKS_BACK;
        last = segment->end - LONGEST;
    }
    return address >= first && address < last;
}

unsigned pp_list_ways(const struct pp_instruction *instruction, Addr ways[PP_MAX_WAYS])
{
    if (instruction->operation == PP_OP_BRANCH) {
        ways[0] = PP_MIN(instruction->next, instruction->target);
        ways[1] = PP_MAX(instruction->next, instruction->target);
        return 2;
    }
    unsigned count = instruction->operation == PP_OP_SWITCH ? (unsigned)instruction->constant : 0;
    for (unsigned i = 0; i < count; i++)
        ways[i] = instruction->target + (Addr)(Word)((const int32_t *)instruction->target)[i];
    return count;
}
