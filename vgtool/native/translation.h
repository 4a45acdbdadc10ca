/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Our part in the core's translating: the prefix of a block, and the care that is taken only for
 * programs that need it, which is exact registers at a fault and checks for rewritten code. */
#ifndef PP_TRANSLATION_H
#define PP_TRANSLATION_H

#include "vgtool/core/core.h"

/* Whether the program has had a handler for a fault. */
extern bool pp_faults_are_precise;
/* While they are: the block being translated, as it would have been optimised otherwise. Prices are
 * taken from it, so that they stay the same. NULL if there is no need. */
extern const IRSB *pp_plain_block;

/* Machine code to put at the start of the block being translated. It may change the flags and %rax,
 * and must work at any address. */
extern struct pp_block_prefix {
    size_t size;
    uint8_t bytes[64];
} pp_block_prefix;

void pp_translation_after_syscall(UInt number, const UWord *arguments, SysRes result);
void pp_translation_protect(Addr start, SizeT length, Bool readable, Bool writable, Bool runnable);
/* From generated code: every block after the running one is translated again. */
void pp_retranslate_soon(void);
/* Whenever generated code has been left. */
void pp_retranslate_if_due(void);

#endif
