/* SPDX-License-Identifier: MIT */
/* A row's figures, split by the call stack that began the iteration. */
#ifndef PP_CALLERS_H
#define PP_CALLERS_H

#include "format/format.h"

struct pp_callers;
struct pp_region;

/* The caller holds the lock. */
struct pp_callers *pp_callers_create(const struct pp_region *region, uint32_t row);
void pp_callers_clear(struct pp_callers *callers);
/* Takes the lock the first time that it sees `stack`. */
void pp_callers_add(struct pp_callers *callers, uint32_t stack, uint64_t cost);
void pp_callers_fold(struct pp_callers *into, const struct pp_callers *from);

#endif
