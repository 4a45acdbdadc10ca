/* SPDX-License-Identifier: MIT */
/* Functions' names as their authors wrote them. Results are interned. */
#ifndef REPORT_FUNCTION_NAMES_H
#define REPORT_FUNCTION_NAMES_H

#include <elfutils/libdw.h>
#include <stdbool.h>

bool is_mangled(const char *symbol);
/* Demangled, with no version and no suffix of a clone. */
const char *plain_name(const char *symbol);
/* Of a function or an inlined call, with its namespaces and classes. The entry's file must stay
 * open for good. */
const char *entry_name(Dwarf_Die *entry);

#endif
