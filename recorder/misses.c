/* SPDX-License-Identifier: MIT */
#include "misses.h"

#include "base/host.h"
#include "base/memory.h"
#include "format/budgets.h"
#include "recorder/capture/session.h"
#include "settings/settings.h"

enum { READY_LISTS = 4, READY_SLOTS = 5, SIZES = 64, SHARE_BITS = 24 };

/* Of the iterations that kept a budget of one size: the one nearest to their mean share. */
struct pp_peer {
    struct pp_ranked list;
    uint64_t count;
    uint64_t shares;
};

static struct pp_ranked *ready[READY_LISTS];

static bool has_exact_trees(void)
{
    return pp_session.description.abilities & PP_EXACT_TREES;
}

static bool make_one_ready(void)
{
    for (size_t i = 0; i < READY_LISTS; i++) {
        if (PP_LOAD(ready[i]))
            continue;
        struct pp_ranked *list = pp_allocate(sizeof(*list));
        if (!list || !pp_ranked_create(list, PP_PEAK_MISS, PP_MIN(pp_settings.peaks, READY_SLOTS)))
            return false;
        PP_PUBLISH(ready[i], list);
        break;
    }
    return true;
}

bool pp_misses_create(struct pp_misses *misses, bool has_budget)
{
    misses->has_sought_room = has_budget;
    if (pp_ranked_create(&misses->worst, PP_PEAK_MISS, has_budget ? pp_settings.peaks : 0))
        return has_budget || has_exact_trees() || make_one_ready();
    /* The list may be half made. */
    pp_ranked_create(&misses->worst, PP_PEAK_MISS, 0);
    return false;
}

void pp_misses_fold(struct pp_misses *into, uint32_t row, struct pp_misses *from)
{
    if (from->worst.count && (into->worst.limit || pp_misses_create(into, true)))
        pp_ranked_fold(&into->worst, row, &from->worst);
}

void pp_misses_clear(struct pp_misses *misses)
{
    pp_ranked_clear(&misses->worst);
    for (struct pp_peer *peer = misses->peers; peer && peer < misses->peers + SIZES; peer++) {
        pp_ranked_clear(&peer->list);
        peer->count = peer->shares = 0;
    }
}

void pp_misses_forget(void)
{
    for (size_t i = 0; i < READY_LISTS; i++)
        ready[i] = NULL;
}

static void seek_room(struct pp_misses *misses, struct pp_ranked *costliest,
                      const struct pp_region *region)
{
    misses->has_sought_room = true;
    if (has_exact_trees()) {
        pp_host_lock();
        pp_misses_create(misses, true);
        pp_host_unlock();
    }
    for (size_t i = 0; i < READY_LISTS && !misses->worst.limit; i++) {
        const struct pp_ranked *list = __atomic_exchange_n(&ready[i], NULL, __ATOMIC_ACQUIRE);
        if (list)
            misses->worst = *list;
    }
    if (!misses->worst.limit && costliest->limit > 1)
        pp_ranked_share(costliest, &misses->worst, costliest->limit / 2);
    if (misses->worst.limit < pp_settings.peaks)
        pp_incident(PP_SLOTS_SHARED, region);
}

uint64_t pp_share_of_budget(const struct pp_detail *detail)
{
    uint64_t value = detail->values[detail->budget_metric - 1];
    uint64_t budget = detail->budget;
    for (; value >> (63 - SHARE_BITS); value >>= 1)
        budget >>= 1;
    return (value << SHARE_BITS) / PP_MAX(budget, 1U);
}

static uint64_t distance(uint64_t a, uint64_t b)
{
    return PP_MAX(a, b) - PP_MIN(a, b);
}

static struct pp_peer *peer_for(struct pp_misses *misses, uint64_t budget)
{
    pp_host_lock();
    if (!misses->peers)
        misses->peers = pp_allocate(SIZES * sizeof(*misses->peers));
    struct pp_peer *peer = misses->peers ? &misses->peers[pp_budget_size(budget) % SIZES] : NULL;
    if (peer && !peer->list.limit && !pp_ranked_create(&peer->list, PP_PEAK_PEER, 1)) {
        peer->list.limit = 0;
        peer = NULL;
    }
    pp_host_unlock();
    return peer;
}

static struct pp_ranked *choose_as_peer(struct pp_misses *misses, const struct pp_detail *detail)
{
    struct pp_peer *peer = peer_for(misses, detail->budget);
    if (!peer)
        return NULL;
    uint64_t share = pp_share_of_budget(detail);
    uint64_t mean = (peer->shares += share) / ++peer->count;
    /* It must be clearly nearer, as keeping one takes time. */
    if (peer->list.count &&
        2 * distance(share, mean) + mean / 64 >= distance(peer->list.slots[0]->score, mean))
        return NULL;
    peer->list.threshold = 0;
    return &peer->list;
}

struct pp_ranked *pp_misses_choose(struct pp_misses *misses, struct pp_ranked *costliest,
                                   const struct pp_metric_figures *metrics,
                                   const struct pp_detail *detail)
{
    if (!detail->budget_metric)
        return NULL;
    uint32_t metric = detail->budget_metric - 1;
    if (detail->values[metric] <= detail->budget) {
        const struct pp_budget_figures *so_far = &metrics[metric].budgets;
        bool varies = pp_budgets_vary(so_far) || (so_far->count && so_far->max != detail->budget);
        return has_exact_trees() && varies ? choose_as_peer(misses, detail) : NULL;
    }
    if (!misses->has_sought_room)
        seek_room(misses, costliest, detail->region);
    return pp_share_of_budget(detail) >= misses->worst.threshold ? &misses->worst : NULL;
}
