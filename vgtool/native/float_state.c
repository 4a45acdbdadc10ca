/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "float_state.h"

#include "translation.h"
#include "vgtool/core/threads.h"

enum { MXCSR_IN_SAVE_AREA = 6, SSE_REGISTERS = 16, SSE_BYTES = 16 };

bool pp_float_modes_are_used;

void pp_float_use_modes(void)
{
    if (!pp_float_modes_are_used)
        pp_retranslate_soon();
    pp_float_modes_are_used = true;
}

static uint32_t running_mxcsr(void)
{
    return pp_mxcsr_unpack(pp_running_register(offsetof(VexGuestAMD64State, guest_SSEROUND)));
}

static uint64_t accept(uint32_t mxcsr)
{
    if ((mxcsr & 0xffff & ~(uint32_t)PP_MXCSR_FLAGS) != PP_MXCSR_DEFAULT)
        pp_float_use_modes();
    return pp_mxcsr_pack(mxcsr);
}

/* A warning in the upper half ends the block, whose optimiser took a sum before the change and the
 * same sum after it for one. */
PP_WRAP(ULong, load_mxcsr, "amd64g_check_ldmxcsr", (ULong mxcsr))
{
    bool changes_mode = (mxcsr ^ running_mxcsr()) & ~(ULong)PP_MXCSR_FLAGS;
    return accept((uint32_t)mxcsr) | (changes_mode ? (ULong)EmWarn_X86_fz << 32 : 0);
}

PP_WRAP(ULong, store_mxcsr, "amd64g_create_mxcsr", (ULong rounding))
{
    (void)rounding;
    return running_mxcsr();
}

PP_WRAP(void, save_area, "amd64g_dirtyhelper_XSAVE_COMPONENT_1_EXCLUDING_XMMREGS",
        (VexGuestAMD64State * guest, uint32_t *area))
{
    real_save_area(guest, area);
    area[MXCSR_IN_SAVE_AREA] = pp_mxcsr_unpack(guest->guest_SSEROUND);
}

PP_WRAP(VexEmNote, restore_area, "amd64g_dirtyhelper_XRSTOR_COMPONENT_1_EXCLUDING_XMMREGS",
        (VexGuestAMD64State * guest, const uint32_t *area))
{
    guest->guest_SSEROUND = accept(area[MXCSR_IN_SAVE_AREA]);
    return EmNote_NONE;
}

static VexGuestAMD64State read_registers(ThreadId tid)
{
    VexGuestAMD64State guest;
    VG_(get_shadow_regs_area)(tid, (UChar *)&guest, 0, 0, sizeof(guest));
    return guest;
}

static void write_registers(ThreadId tid, const VexGuestAMD64State *guest)
{
    VG_(set_shadow_regs_area)(tid, 0, 0, sizeof(*guest), (const UChar *)guest);
}

static void *sse_register(VexGuestAMD64State *guest, size_t index)
{
    return (char *)guest + offsetof(VexGuestAMD64State, guest_YMM0) + index * sizeof(U256);
}

/* The kernel shows a handler the interrupted SSE state, and starts it with the default modes. */
PP_WRAP(void, enter_handler, "vgPlain_sigframe_create",
        (ThreadId tid, Bool on_own_stack, Addr top, const void *information, const void *fault,
         void *handler, UInt flags, const void *mask, void *restorer))
{
    Addr interrupted = VG_(get_IP)(tid);
    real_enter_handler(tid, on_own_stack, top, information, fault, handler, flags, mask, restorer);
    VexGuestAMD64State guest = read_registers(tid);
    const struct vki_ucontext *context = (const void *)guest.guest_RDX;
    /* There is no frame if the stack had no room. */
    if (!VG_(am_is_valid_for_client)((Addr)context, sizeof(*context), VKI_PROT_WRITE) ||
        context->uc_mcontext.rip != interrupted)
        return;
    struct _vki_fpstate *saved = context->uc_mcontext.fpstate;
    *saved = (struct _vki_fpstate){.cwd = (uint16_t)amd64g_create_fpucw(guest.guest_FPROUND),
                                   .mxcsr = pp_mxcsr_unpack(guest.guest_SSEROUND)};
    for (size_t i = 0; i < SSE_REGISTERS; i++)
        VG_(memcpy)((char *)saved->xmm_space + i * SSE_BYTES, sse_register(&guest, i), SSE_BYTES);
    guest.guest_SSEROUND = pp_mxcsr_pack(PP_MXCSR_DEFAULT);
    guest.guest_FPROUND = Irrm_NEAREST;
    guest.guest_DFLAG = 1;
    write_registers(tid, &guest);
}

/* Of what a handler changed in its context, the core takes only the integer registers. */
PP_WRAP(void, leave_handler, "vgPlain_sigframe_destroy", (ThreadId tid, Bool is_real_time))
{
    enum { X87_ROUNDING_SHIFT = 10 };
    const struct vki_ucontext *context = (const void *)(VG_(get_SP)(tid) + sizeof(Addr));
    real_leave_handler(tid, is_real_time);
    const struct _vki_fpstate *saved = context->uc_mcontext.fpstate;
    if (!VG_(am_is_valid_for_client)((Addr)saved, sizeof(*saved), VKI_PROT_READ))
        return;
    uint64_t mxcsr = accept(saved->mxcsr);
    VexGuestAMD64State guest = read_registers(tid);
    for (size_t i = 0; i < SSE_REGISTERS; i++)
        VG_(memcpy)
    (sse_register(&guest, i), (const char *)saved->xmm_space + i * SSE_BYTES, SSE_BYTES);
    guest.guest_SSEROUND = mxcsr;
    guest.guest_FPROUND = saved->cwd >> X87_ROUNDING_SHIFT & 3;
    LibVEX_GuestAMD64_put_rflags(context->uc_mcontext.eflags, &guest);
    write_registers(tid, &guest);
    pp_retranslate_if_due();
}
