/* SPDX-License-Identifier: MIT */
/* Changes that suit a search for cost, beside libFuzzer's: they keep the size, and reorder. */
#ifndef PP_SEARCH_MUTATE_H
#define PP_SEARCH_MUTATE_H

#include <stddef.h>
#include <stdint.h>

uint64_t pp_random(uint64_t *state);
/* Each returns the new size. */
size_t pp_mutate(uint8_t *bytes, size_t size, size_t room, uint64_t *random);
size_t pp_fill_at_random(uint8_t *bytes, size_t room, uint64_t *random);

#endif
