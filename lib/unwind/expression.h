/* SPDX-License-Identifier: MIT */
/* The DWARF expressions that unwind tables use. */
#ifndef PP_EXPRESSION_H
#define PP_EXPRESSION_H

#include "byte_reader.h"
#include "registers.h"

/* Starts with `*value` on its stack. False for any other operation, or unreadable memory. */
bool pp_evaluate(struct pp_bytes expression, const struct pp_registers *registers,
                 struct pp_probe *memory, uintptr_t *value);

#endif
