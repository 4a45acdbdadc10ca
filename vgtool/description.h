/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the capture says of the tool, the program and the processor. */
#ifndef PP_DESCRIPTION_H
#define PP_DESCRIPTION_H

#include "vgtool/core/core.h"

/* Once the model and the caches are chosen. */
void pp_describe_session(void);
/* After each system call. */
void pp_describe_input(UInt number, const UWord *arguments, SysRes result);

#endif
