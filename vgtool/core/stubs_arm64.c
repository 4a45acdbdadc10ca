/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "guest.h"
#include "stubs.h"

struct pp_stub pp_stub_at(Addr address)
{
    enum { LONGEST = 20 };
    struct pp_stub stub = {0, 4};
    if (address % 4 || !VG_(am_is_valid_for_client)(address, LONGEST, VKI_PROT_READ))
        return stub;
    const uint32_t *code = (const uint32_t *)address;
    if (*code == 0xd503245f) { /* bti c */
        code++;
        stub.instructions++;
    }
    if ((code[0] & 0x9f00001f) != 0x90000010 || /* adrp x16, page */
        (code[1] & 0xffc003ff) != 0xf9400211 || /* ldr x17, [x16, offset] */
        (code[2] & 0xffc003ff) != 0x91000210 || /* add x16, x16, offset */
        code[3] != 0xd61f0220)                  /* br x17 */
        return stub;
    int64_t pages = pp_signed_bits(code[0], 5, 19) * 4 + pp_bits(code[0], 29, 2);
    stub.slot = ((Addr)code / 4096 + (Addr)pages) * 4096 + (Addr)pp_bits(code[1], 10, 12) * 8;
    return stub;
}

Addr pp_slot_called_before(Addr resume)
{
    Addr call = resume - 4;
    if (!VG_(am_is_valid_for_client)(call, 4, VKI_PROT_READ))
        return 0;
    uint32_t word = pp_instruction_at(call);
    bool is_direct = pp_bits(word, 26, 5) == 5; /* b or bl */
    return is_direct ? pp_stub_at(call + (Addr)(pp_signed_bits(word, 0, 26) * 4)).slot : 0;
}
