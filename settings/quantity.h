/* SPDX-License-Identifier: MIT */
/* Numbers and budgets as people type them. Each parser returns NULL, or what is wrong. */
#ifndef PP_QUANTITY_H
#define PP_QUANTITY_H

#include "base/text.h"

struct pp_budget {
    struct pp_span region;
    struct pp_span metric; /* empty: the primary one */
    struct pp_span tag;    /* empty: the limit is for an iteration */
    uint64_t limit;        /* with a tag: for each of its units, in millionths */
};

/* `40000`, `40,000`, `40 000`, `40k`. */
const char *pp_parse_count(struct pp_span text, uint64_t *count);
/* `2%`, `2 %`, `0.5%`, in millionths. */
const char *pp_parse_percent(struct pp_span text, uint64_t *millionths);
/* `step=250us`, `step = 0.25 ms`, `step=40,000 instructions`, `block=20us/frames`. */
const char *pp_parse_budget(struct pp_span text, struct pp_budget *budget);
/* Takes one budget off a list, in which a comma may also lie inside a number. */
struct pp_span pp_next_budget(struct pp_span *list);

#endif
