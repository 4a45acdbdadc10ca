/* SPDX-License-Identifier: MIT */
/* The functions that an ELF file's symbols name. */
#ifndef REPORT_SYMBOL_TABLE_H
#define REPORT_SYMBOL_TABLE_H

#include <elfutils/libdwfl.h>

#include "tools/report/util/spans.h"

/* Sorted spans whose items are raw names. Of aliases the best comes last: `malloc` after
 * `__libc_malloc`. */
GArray *symbol_table_read(Dwfl_Module *module);
/* The different names of the same code as `symbol`, sorted and as raw ones, without those that only
 * an alias would have. Several may be functions that were folded into one. */
GPtrArray *symbol_table_namesakes(const GArray *symbols, const struct span *symbol);

#endif
