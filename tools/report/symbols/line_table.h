/* SPDX-License-Identifier: MIT */
/* One unit's line program. libdw sorts all of its rows together, which mixes those of code that the
 * linker discarded, and left at address 0, with those of the code that lies there. */
#ifndef REPORT_LINE_TABLE_H
#define REPORT_LINE_TABLE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct line_row {
    uint64_t address;
    uint32_t file; /* an index into the unit's files */
    uint32_t line; /* 0 for code of no line */
};

/* `program` starts at the unit's header, and may go on past its end. Of a damaged one, the
 * sequences before the damage remain. */
struct line_table *line_table_read(const uint8_t *program, size_t size, bool big_endian);
/* NULL if no row covers the address. */
const struct line_row *line_table_find(const struct line_table *table, uint64_t address);

#endif
