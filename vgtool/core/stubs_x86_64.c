/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "stubs.h"

#include "base/text.h"

struct pp_stub pp_stub_at(Addr address)
{
    enum { LONGEST = 16, JUMP_SIZE = 6 };
    struct pp_stub stub = {0, 1};
    if (!VG_(am_is_valid_for_client)(address, LONGEST, VKI_PROT_READ))
        return stub;
    const uint8_t *code = (const uint8_t *)address;
    if (pp_same_bytes(code, "\xf3\x0f\x1e\xfa", 4)) { /* endbr64 */
        code += 4;
        stub.instructions++;
    }
    if (*code == 0xf2) /* bnd */
        code++;
    int32_t offset;
    VG_(memcpy)(&offset, code + 2, sizeof(offset));
    if (pp_same_bytes(code, "\xff\x25", 2)) /* jmp *offset(%rip) */
        stub.slot = (Addr)code + JUMP_SIZE + (Addr)(Word)offset;
    return stub;
}

Addr pp_slot_called_before(Addr resume)
{
    enum { LONGEST = 6, CALL = 0xe8, JUMP = 0xe9, INDIRECT = 0xff };
    if (!VG_(am_is_valid_for_client)(resume - LONGEST, LONGEST, VKI_PROT_READ))
        return 0;
    const uint8_t *code = (const uint8_t *)resume - LONGEST;
    int32_t offset;
    VG_(memcpy)(&offset, code + 2, sizeof(offset));
    Addr target = resume + (Addr)(Word)offset;
    if (code[1] == CALL || code[1] == JUMP)
        return pp_stub_at(target).slot;
    return code[0] == INDIRECT ? target : 0;
}
