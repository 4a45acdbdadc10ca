/* SPDX-License-Identifier: MIT */
/* Following the firmware from block to block. QEMU tells a plug-in of no interrupt, so one shows
 * as a block to which the last one cannot have led. */
#ifndef PP_QEMU_FLOW_H
#define PP_QEMU_FLOW_H

#include "blocks.h"

void flow_start(const struct firmware *firmware);
/* QEMU's hook for the start of a block. */
void flow_enter_block(unsigned unused, void *block);
/* The running block ends with this instruction. */
void flow_cut_block(uint32_t address);
/* An instruction with TRAIT_MOVES_CONTEXT has used this address. */
void flow_note_context(uint32_t address, bool loads);
/* Further cycles for the instruction at `address`. */
void flow_charge(uint32_t address, uint32_t cycles);

#endif
