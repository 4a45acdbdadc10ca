/* SPDX-License-Identifier: MIT */
/* Files, lines and inlined calls, from DWARF. */
#ifndef REPORT_LINES_H
#define REPORT_LINES_H

#include <elfutils/libdw.h>

#include "model.h"

/* `dwarf` may be NULL. */
struct lines *lines_new(Dwarf *dwarf, uint64_t bias);
const struct stack *lines_frames(const struct lines *lines, uint64_t address,
                                 const char *outermost);

/* A symbol as its author wrote it: demangled, with no version and no suffix of a clone. */
const char *plain_name(const char *symbol);

#endif
