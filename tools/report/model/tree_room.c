/* SPDX-License-Identifier: MIT */
#include "tree_room.h"

#include <string.h>

#include "order.h"
#include "tools/report/util/memory_limit.h"
#include "tree.h"

/* Past the limit only a share stays, so that a merge need not choose again after each input. */
enum { BYTES_FOR_A_NODE = 1024, SHARE_THAT_STAYS = 8 };

uint64_t tree_room(void)
{
    return memory_limit() / BYTES_FOR_A_NODE;
}

static int order_in_region(const void *first, const void *second)
{
    const struct tree_claim *a = first;
    const struct tree_claim *b = second;
    return FIRST_OF(order_regions(&a->region, &b->region), ORDER(b->cost, a->cost));
}

static int order_by_rank(const void *first, const void *second)
{
    const struct tree_claim *a = first;
    const struct tree_claim *b = second;
    return FIRST_OF(ORDER(a->rank > 0, b->rank > 0), ORDER(b->asked_for, a->asked_for),
                    ORDER(a->rank, b->rank));
}

void refuse_tree_claims(struct capture *capture, GArray *claims)
{
    struct tree_claim *all = (struct tree_claim *)claims->data;
    uint64_t nodes = 0;
    g_array_sort(claims, order_in_region);
    for (guint i = 0; i < claims->len; i++) {
        all[i].rank = i && all[i].region == all[i - 1].region ? all[i - 1].rank + 1 : 0;
        nodes += all[i].nodes;
    }
    g_array_sort(claims, order_by_rank);
    uint64_t room = tree_room();
    guint granted = nodes <= room ? claims->len : 0;
    for (nodes = 0; granted < claims->len; granted++) {
        nodes += all[granted].nodes;
        if (nodes > (all[granted].rank ? room / SHARE_THAT_STAYS : room))
            break;
    }
    for (guint i = granted; i < claims->len; i++)
        capture_count_incident(capture, all[i].region, PP_TREE_DROPPED, 1);
    if (granted)
        g_array_remove_range(claims, 0, granted);
}

static void claim(GArray *claims, struct region *region, struct peak *peak, bool asked_for)
{
    if (!peak || !peak->recorded)
        return;
    uint64_t nodes =
        peak->recorded->len + (peak->lines ? g_hash_table_size(peak->lines) / LINES_FOR_A_NODE : 0);
    struct tree_claim claim = {region, peak->values[0], nodes, asked_for, peak, 0};
    g_array_append_val(claims, claim);
}

static GArray *claims_of(const struct capture *capture)
{
    GArray *claims = g_array_new(false, false, sizeof(struct tree_claim));
    FOR_EACH (struct region, region, capture->regions) {
        FOR_EACH (const struct thread, thread, region->threads) {
            FOR_EACH (struct peak, peak, thread->peaks)
                claim(claims, region, peak, false);
            FOR_EACH (struct peak, peak, thread->kept)
                claim(claims, region, peak, true);
            FOR_EACH (struct peak, peak, thread->spikes)
                claim(claims, region, peak, false);
            FOR_EACH (struct peak, peak, thread->busiest)
                claim(claims, region, peak, false);
            FOR_EACH (struct peak, peak, thread->misses)
                claim(claims, region, peak, true);
            FOR_EACH (struct peak, peak, thread->peers)
                claim(claims, region, peak, false);
            claim(claims, region, thread->slowest, false);
        }
    }
    return claims;
}

uint64_t capture_peak_nodes(const struct capture *capture)
{
    g_autoptr(GArray) claims = claims_of(capture);
    uint64_t nodes = 0;
    for (guint i = 0; i < claims->len; i++)
        nodes += g_array_index(claims, struct tree_claim, i).nodes;
    return nodes;
}

static uint64_t count_nodes(const struct node *node)
{
    uint64_t count = 1;
    FOR_EACH (const struct node, child, node->children)
        count += count_nodes(child);
    return count;
}

uint64_t capture_region_nodes(const struct capture *capture)
{
    /* What the figures and the stacks of its peaks take, at the least. */
    enum { NODES_FOR_A_THREAD = 16 };
    uint64_t nodes = 0;
    FOR_EACH (const struct region, region, capture->regions)
        nodes += (uint64_t)NODES_FOR_A_THREAD * region->threads->len + region->hazards->len +
                 (region->sites ? count_nodes(region->sites) : 0) +
                 (region->lines ? g_hash_table_size(region->lines) / LINES_FOR_A_NODE : 0);
    return nodes;
}

void capture_fit_trees(struct capture *capture)
{
    g_autoptr(GArray) claims = claims_of(capture);
    refuse_tree_claims(capture, claims);
    for (guint i = 0; i < claims->len; i++) {
        struct peak *peak = g_array_index(claims, struct tree_claim, i).owner;
        tree_forget(&peak->named);
        g_clear_pointer(&peak->recorded, g_array_unref);
        g_clear_pointer(&peak->lines, g_hash_table_unref);
    }
}
