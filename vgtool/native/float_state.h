/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Each thread's MXCSR. VEX keeps its rounding mode in the low bits of a guest register, and ignores
 * the others. We keep the rest there, so new threads and signal frames get it from the core. */
#ifndef PP_FLOAT_STATE_H
#define PP_FLOAT_STATE_H

#include "vgtool/core/core.h"

#include <libvex_guest_amd64.h>

enum {
    PP_MXCSR_DENORMAL_OPERAND = 2,
    PP_MXCSR_FLAGS = 0x3f,
    PP_MXCSR_DENORMALS_ARE_ZERO = 0x40,
    PP_MXCSR_MASKS = 0x1f80,
    PP_MXCSR_FLUSH_TO_ZERO = 0x8000,
    PP_MXCSR_DEFAULT = PP_MXCSR_MASKS,
    PP_MXCSR_MASK_SHIFT = 7,
    PP_MXCSR_ROUNDING_SHIFT = 13,
};

/* VEX has it, but its installed headers do not. */
extern ULong amd64g_create_fpucw(ULong rounding);

/* Whether arithmetic runs under the guest's MXCSR: once any thread has changed a mode, or shown
 * that it cares for the flags. */
extern bool pp_float_modes_are_used;
void pp_float_use_modes(void);

PP_INLINE uint32_t pp_mxcsr_unpack(uint64_t packed)
{
    return (uint32_t)(packed >> 16) ^ PP_MXCSR_DEFAULT;
}

PP_INLINE uint64_t pp_mxcsr_pack(uint32_t mxcsr)
{
    return ((mxcsr ^ PP_MXCSR_DEFAULT) & 0xffff) << 16 | (mxcsr >> PP_MXCSR_ROUNDING_SHIFT & 3);
}

#endif
