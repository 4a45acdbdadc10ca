/* SPDX-License-Identifier: MIT */
/* The syntax of cputil's .cut tables. What the names mean is up to the caller. */
#ifndef PP_COST_TABLE_H
#define PP_COST_TABLE_H

#include "base/text.h"

enum { PP_MAX_TABLE_BYTES = 1 << 20, PP_MAX_TABLE_COUNT = 1 << 30 };

/* Starts a line that cputil reads as a comment and we read as an entry. */
#define PP_TABLE_EXTENSION "#:"

/* Returns NULL, or what is wrong with the entry. */
typedef const char *pp_table_visitor(struct pp_span name, uint32_t count, void *context);

/* Returns NULL, or what is wrong and on which `line`, from 1. */
const char *pp_table_parse(struct pp_span text, pp_table_visitor *visit, void *context,
                           unsigned *line);

#endif
