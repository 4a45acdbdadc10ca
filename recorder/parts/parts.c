/* SPDX-License-Identifier: MIT */
#include "parts.h"

static struct pp_part_node *borrow(struct pp_part_pool *pool, struct pp_part_home *home)
{
    struct pp_part_node *node = pool->unused;
    if (node)
        pool->unused = node->next;
    else if (pool->used < PP_COUNT(pool->nodes))
        node = &pool->nodes[pool->used++];
    if (node) {
        node->home = home;
        home->borrowed++;
    }
    return node;
}

bool pp_parts_add(struct pp_part_pool *pool, struct pp_part_node **list, struct pp_part_home *home,
                  uint32_t region, uint64_t began, uint64_t cost)
{
    struct pp_part_node *node = &home->node;
    if (!pp_parts_can_add_at_home(list, home)) {
        for (node = *list; node && node->part.region != region;)
            node = node->next;
        if (!node)
            node = home->node.list ? borrow(pool, home) : &home->node;
    }
    if (node)
        pp_parts_count(node, list, region, began, cost);
    return node != NULL;
}

void pp_parts_release(struct pp_part_pool *pool, struct pp_part_node **list)
{
    while (*list) {
        struct pp_part_node *node = *list;
        *list = node->next;
        __atomic_signal_fence(__ATOMIC_RELEASE);
        node->list = NULL;
        if (!node->home)
            continue;
        node->home->borrowed--;
        node->next = pool->unused;
        pool->unused = node;
    }
}

static void keep_if_costlier(struct pp_part *parts, uint32_t count, const struct pp_part *part)
{
    struct pp_part *cheapest = parts;
    for (uint32_t i = 1; i < count; i++)
        if (parts[i].cost < cheapest->cost)
            cheapest = &parts[i];
    if (part->cost > cheapest->cost)
        *cheapest = *part;
}

void pp_part_list_add(struct pp_part_list *list, const struct pp_part *part)
{
    for (struct pp_part *known = list->parts; known < list->parts + list->count; known++) {
        if (known->region == part->region) {
            known->count += part->count;
            known->cost += part->cost;
            known->began = PP_MIN(known->began, part->began);
            return;
        }
    }
    if (list->count < PP_MAX_PARTS) {
        list->parts[list->count++] = *part;
    } else {
        list->omitted++;
        keep_if_costlier(list->parts, list->count, part);
    }
}

uint32_t pp_part_list_copy(const struct pp_part_list *list, struct pp_part *into, uint32_t room)
{
    for (uint32_t i = 0; i < list->count; i++) {
        if (i < room)
            into[i] = list->parts[i];
        else
            keep_if_costlier(into, room, &list->parts[i]);
    }
    return PP_MIN(list->count, room);
}

void pp_part_totals_add(struct pp_row_record *row, uint32_t region, uint64_t cost)
{
    struct pp_part_total *totals = PP_ITEMS(row, parts);
    uint32_t first = (uint32_t)pp_hash_step(1, region);
    for (uint32_t i = 0; i < PP_MAX_PARTS; i++) {
        struct pp_part_total *total = &totals[(first + i) % PP_MAX_PARTS];
        if (total->region == region || !total->region) {
            total->region = region;
            total->cost += cost;
            return;
        }
    }
    row->has_more_parts = true;
}
