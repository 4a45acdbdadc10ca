/* SPDX-License-Identifier: MIT */
/* Files, lines and inlined calls, from DWARF. */
#ifndef REPORT_LINES_H
#define REPORT_LINES_H

#include <elfutils/libdw.h>

#include "tools/report/model/model.h"

/* `dwarf` may be NULL. `symbols` are from symbol_table_read(). */
struct lines *lines_new(Dwarf *dwarf, uint64_t bias, const GArray *symbols);
const struct stack *lines_frames(struct lines *lines, uint64_t address, const char *outermost);
/* The .dwo file that describes the address, if it cannot be read; else NULL. */
const char *lines_missing_part(struct lines *lines, uint64_t address);

Dwarf *lines_dwarf(const struct lines *lines);
/* The entry of the function that starts at `address`, which becomes the debug information's own. */
bool lines_function(struct lines *lines, uint64_t *address, Dwarf_Die *entry);

/* Whether the source defines a C function of that name, as it does not for an alias. */
bool lines_define(struct lines *lines, const char *name);
typedef bool name_test(const char *name, const void *context);
bool lines_inline(struct lines *lines, name_test *wanted, const void *context);

#endif
