/* SPDX-License-Identifier: MIT */
/* An iteration's parts: the regions that lay directly inside it, each with its count and cost. */
#ifndef PP_PARTS_H
#define PP_PARTS_H

#include "format/format.h"

struct pp_part_node {
    struct pp_part_node **list; /* the head of the one that it is in; NULL while it is unused */
    struct pp_part_node *next;
    struct pp_part_home *home; /* which borrowed it from the pool; NULL for a row's own */
    struct pp_part part;
};

/* A row's own node, which is enough unless several open iterations have it as a part. */
struct pp_part_home {
    struct pp_part_node node;
    uint32_t borrowed; /* further ones */
};

struct pp_part_pool {
    struct pp_part_node *unused;
    uint32_t used;
    struct pp_part_node nodes[384];
};

/* The costliest, in no order. */
struct pp_part_list {
    uint32_t count;
    uint32_t omitted;
    struct pp_part parts[PP_MAX_PARTS];
};

/* Counts one iteration of the row at `home`; false if the pool is used up. */
__attribute__((nonnull)) bool pp_parts_add(struct pp_part_pool *pool, struct pp_part_node **list,
                                           struct pp_part_home *home, uint32_t region,
                                           uint64_t began, uint64_t cost);
void pp_parts_release(struct pp_part_pool *pool, struct pp_part_node **list);

void pp_part_list_add(struct pp_part_list *list, const struct pp_part *part);
/* Copies the costliest that fit, and returns their number. */
uint32_t pp_part_list_copy(const struct pp_part_list *list, struct pp_part *into, uint32_t room);
/* Adds to the totals of a row, which has PP_MAX_PARTS of them. */
void pp_part_totals_add(struct pp_row_record *row, uint32_t region, uint64_t cost);

PP_INLINE bool pp_parts_can_add_at_home(struct pp_part_node *const *list,
                                        const struct pp_part_home *home)
{
    return home->node.list == list || !((uintptr_t)home->node.list | home->borrowed);
}

PP_INLINE void pp_parts_count(struct pp_part_node *node, struct pp_part_node **list,
                              uint32_t region, uint64_t began, uint64_t cost)
{
    if (!node->list) {
        node->part = (struct pp_part){.region = region, .began = began};
        node->next = *list;
        /* A jump out of a signal handler must find the list whole. */
        __atomic_signal_fence(__ATOMIC_RELEASE);
        *list = node;
        __atomic_signal_fence(__ATOMIC_RELEASE);
        node->list = list;
    }
    node->part.count++;
    node->part.cost += cost;
}

#endif
