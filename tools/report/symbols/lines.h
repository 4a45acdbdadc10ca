/* SPDX-License-Identifier: MIT */
/* Files, lines and inlined calls, from DWARF. */
#ifndef REPORT_LINES_H
#define REPORT_LINES_H

#include <elfutils/libdw.h>

#include "tools/report/model/model.h"

/* `dwarf` may be NULL. */
struct lines *lines_new(Dwarf *dwarf, uint64_t bias);
const struct stack *lines_frames(const struct lines *lines, uint64_t address,
                                 const char *outermost);

typedef bool name_test(const char *name, const void *context);
bool unit_inlines(Dwarf_Die *unit, name_test *wanted, const void *context);

/* A symbol as its author wrote it: demangled, with no version and no suffix of a clone. */
const char *plain_name(const char *symbol);

#endif
