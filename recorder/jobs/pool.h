/* SPDX-License-Identifier: MIT */
/* Items of one size, which any thread takes and gives back with no lock. A page is touched only
 * when its items are first needed, and the item that came back last goes out first. */
#ifndef PP_POOL_H
#define PP_POOL_H

#include "base/compiler.h"

/* Leads each item. Items are numbered from 1. */
struct pp_link {
    uint32_t next;
};

struct pp_pool {
    char *items; /* NULL until it is mapped */
    uint32_t item_size;
    uint32_t capacity;
    /* The first unused item, below a count of changes that tells a new head from an old one. */
    _Alignas(64) uint64_t unused;
    uint32_t touched;
};

/* Takes the lock, unless it is mapped already. */
bool pp_pool_map(struct pp_pool *pool, uint32_t item_size, uint32_t capacity);
/* 0 if none is left. */
uint32_t pp_pool_take(struct pp_pool *pool);
/* Items that are linked from `first` to `last`. */
void pp_pool_give(struct pp_pool *pool, uint32_t first, uint32_t last);

PP_INLINE void *pp_pool_item(const struct pp_pool *pool, uint32_t number)
{
    return pool->items + (size_t)(number - 1) * pool->item_size;
}

#endif
