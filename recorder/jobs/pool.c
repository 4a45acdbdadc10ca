/* SPDX-License-Identifier: MIT */
#include "pool.h"

#include "base/host.h"

bool pp_pool_map(struct pp_pool *pool, uint32_t item_size, uint32_t capacity)
{
    if (PP_ACQUIRE(pool->items))
        return true;
    pp_host_lock();
    if (!pool->items) {
        pool->item_size = item_size;
        pool->capacity = capacity;
        PP_PUBLISH(pool->items, (char *)pp_host_map(-1, 0, (size_t)item_size * capacity));
    }
    bool mapped = pool->items != NULL;
    pp_host_unlock();
    return mapped;
}

static bool set_head(struct pp_pool *pool, uint64_t *seen, uint32_t number)
{
    return __atomic_compare_exchange_n(&pool->unused, seen, ((*seen >> 32) + 1) << 32 | number,
                                       true, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
}

uint32_t pp_pool_take(struct pp_pool *pool)
{
    for (uint64_t head = PP_ACQUIRE(pool->unused); (uint32_t)head;) {
        const struct pp_link *link = pp_pool_item(pool, (uint32_t)head);
        if (set_head(pool, &head, PP_LOAD(link->next)))
            return (uint32_t)head;
    }
    for (uint32_t touched = PP_LOAD(pool->touched); touched < pool->capacity;)
        if (__atomic_compare_exchange_n(&pool->touched, &touched, touched + 1, true,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            return touched + 1;
    return 0;
}

void pp_pool_give(struct pp_pool *pool, uint32_t first, uint32_t last)
{
    struct pp_link *link = pp_pool_item(pool, last);
    uint64_t head = PP_LOAD(pool->unused);
    do
        PP_STORE(link->next, (uint32_t)head);
    while (!set_head(pool, &head, first));
}
