/* SPDX-License-Identifier: MIT */
/* Tables of struct line_cost. */
#ifndef REPORT_LINE_COSTS_H
#define REPORT_LINE_COSTS_H

#include "model.h"

GHashTable *line_costs_new(void);
/* Finds or adds it. */
struct line_cost *line_costs_at(GHashTable *lines, const struct stack *frames,
                                const struct location *place);
/* `from` may be NULL, and so may `*into`. */
void line_costs_add(GHashTable **into, GHashTable *from);
/* Takes out one iteration's costs and runs. Either may be NULL. */
void line_costs_subtract(GHashTable *from, GHashTable *part);
/* A new array, costliest first. `lines` may be NULL. */
GPtrArray *line_costs_list(GHashTable *lines);

#endif
