/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The price of each VEX operation. Prices are in counts, of which a cycle has `divisor`. */
#ifndef PP_PRICES_H
#define PP_PRICES_H

#include "base/text.h"
#include "vgtool/core/core.h"

enum pp_parameter {
    PP_DIVISOR,
    /* Prices, like those of the operations. */
    PP_STORE_COST,
    PP_BLOCK_COST,
    PP_L1_MISS_COST,
    PP_LL_MISS_COST,
    PP_BRANCH_MISS_COST,
    /* Bytes, ways and bytes a line, for each of three caches. A size of 0 means none. */
    PP_I1_GEOMETRY,
    PP_D1_GEOMETRY = PP_I1_GEOMETRY + 3,
    PP_LL_GEOMETRY = PP_D1_GEOMETRY + 3,
    PP_PARAMETERS = PP_LL_GEOMETRY + 3,
};

enum { PP_OPERATIONS = Iop_LAST - Iop_INVALID + 1, PP_TYPES = 32 };

struct pp_prices {
    bool counts_cycles;
    unsigned cycle_counter; /* which of the two inline counters */
    char name[256];
    uint32_t parameters[PP_PARAMETERS];
    uint32_t operations[PP_OPERATIONS];
    uint32_t loads[PP_TYPES];
};

extern struct pp_prices pp_prices;

/* A price or parameter under the name that a table gives it. */
struct pp_price_entry {
    const char *name;
    uint32_t *value;
};

/* processors.c */
#define PP_PROCESSOR_NAMES "ppc750, cortex-m4, cortex-m7, cortex-a53"
/* The loads, then the operations, of the Valgrind that the tool was built against. */
extern const struct pp_price_entry pp_prices_entries[];
extern const size_t pp_prices_entry_count;
/* False if no built-in processor has that name. */
bool pp_prices_use_processor(struct pp_span name);

/* table.c. Each returns false after a message, and leaves the model as it was. */
bool pp_prices_load(const char *path, const char *outcome); /* `outcome` ends the message */
bool pp_prices_dump(const char *path);
/* NULL if no parameter has that name. */
uint32_t *pp_prices_parameter(struct pp_span name);
uint64_t pp_prices_digest(bool with_caches);

#endif
