/* SPDX-License-Identifier: MIT */
/* The inputs that hold a record, in all or for one edge. Mutations start from them. */
#ifndef PP_SEARCH_HOLDERS_H
#define PP_SEARCH_HOLDERS_H

#include <stddef.h>

#include "edges.h"

struct pp_input {
    size_t holds; /* how many records */
    uint64_t cost;
    size_t size;
    uint8_t bytes[];
};

/* Judges pp_run, which was of these bytes. True if it passed a record. */
bool pp_holders_offer(const uint8_t *bytes, size_t size);
void pp_holders_forget(void);
/* Or NULL. */
const struct pp_input *pp_holders_costliest(void);
/* One to mutate, by a random number; or NULL, to leave the choice to libFuzzer. */
const struct pp_input *pp_holders_choose(uint64_t chance);

#endif
