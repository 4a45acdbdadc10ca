/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each processor's source adds to a translation. */
#ifndef PP_PROCESSOR_H
#define PP_PROCESSOR_H

#include "vgtool/core/block.h"

/* Once the options are known. */
void pp_processor_start(void);
void pp_processor_prepare(VexTranslateArgs *arguments);
/* Before it is optimised. */
void pp_processor_mend(IRSB *block);
/* After that: removes stores to the guest's state that nothing will read. */
void pp_processor_trim(IRSB *block);
/* For a block that ends at an instruction which VEX does not know. */
void pp_processor_explain_unknown(struct pp_block *block, Addr address);

/* Whether pp_block_prefix can count, and writing the code that does: a stretch's runs, and a word
 * of the guest's state. */
bool pp_prefix_can_count(void);
void pp_prefix_count_run(uint32_t stretch);
void pp_prefix_add(Int offset, uint32_t amount);

#endif
