/* SPDX-License-Identifier: MIT */
#include "budgets.h"

#include "base/host.h"
#include "base/memory.h"
#include "format/budgets.h"
#include "session.h"
#include "settings/quantity.h"
#include "settings/settings.h"

/* digits * 2^exponent; no digits if the tag is no positive number. */
struct amount {
    uint64_t digits;
    int exponent;
};

static struct amount amount_of(const uint8_t *entry)
{
    enum { NOT_FINITE = 2 * PP_EXPONENT_BIAS + 1 };
    uint64_t bits = 0;
    if (entry && entry[0] != PP_TAG_STRING)
        __builtin_memcpy(&bits, entry + PP_TAG_HEADER + entry[1], sizeof(bits));
    if ((int64_t)bits <= 0)
        return (struct amount){0};
    if (entry[0] == PP_TAG_INT)
        return (struct amount){bits, 0};
    int exponent = (int)(bits >> PP_MANTISSA_BITS);
    uint64_t leading = (uint64_t)1 << PP_MANTISSA_BITS;
    return (struct amount){exponent == NOT_FINITE ? 0 : leading | (bits & (leading - 1)),
                           exponent - PP_EXPONENT_BIAS - PP_MANTISSA_BITS};
}

static const uint8_t *find_tag(const struct pp_tags *tags, struct pp_span key)
{
    const uint8_t *found = NULL;
    for (const uint8_t *entry = tags->bytes + tags->hidden; entry < tags->bytes + tags->used;
         entry += PP_TAG_HEADER + entry[1] + entry[2])
        if (entry[1] == key.length && pp_same_bytes(entry + PP_TAG_HEADER, key.start, key.length))
            found = entry;
    return found;
}

/* Goes no higher than hours. */
static uint64_t budget_for(uint64_t rate, struct amount units)
{
    struct pp_wide parts = pp_wide_product(rate, units.digits);
    for (int left = -units.exponent; left > 0; left -= 32) {
        int shift = PP_MIN(left, 32);
        parts =
            (struct pp_wide){parts.low >> shift | parts.high << (64 - shift), parts.high >> shift};
    }
    if (parts.high || parts.low == UINT64_MAX || (units.exponent > 0 && rate))
        return UINT64_MAX / PP_RATE_PARTS;
    /* As a double, 0.3 is a little less than that. */
    return (parts.low + (units.exponent < 0)) / PP_RATE_PARTS;
}

void pp_limits_settle(struct pp_limits *limits, struct pp_detail *detail)
{
    bool lacks_tag = false;
    for (uint32_t i = 0; i < pp_session.metric_count; i++) {
        const struct pp_budget *rate = detail->region->rates[i];
        struct amount units = amount_of(rate ? find_tag(detail->tags, rate->tag) : NULL);
        uint64_t *limit = &limits->by_metric[i];
        lacks_tag |= rate && !units.digits;
        if (rate && units.digits) {
            uint64_t allowed = budget_for(rate->limit, units);
            *limit = PP_MIN(*limit, allowed);
        }
        if (detail->values[i] == PP_NO_VALUE)
            *limit = PP_NO_BUDGET;
        if (*limit != PP_NO_BUDGET &&
            (!detail->budget_metric ||
             pp_order_shares(detail->values[i], *limit, detail->values[detail->budget_metric - 1],
                             detail->budget) > 0)) {
            detail->budget = *limit;
            detail->budget_metric = i + 1;
        }
    }
    if (lacks_tag)
        pp_incident(PP_NO_BUDGET_TAG, detail->region);
}

void pp_limits_count(const struct pp_limits *limits, const uint64_t *values,
                     struct pp_metric_figures *metrics)
{
    for (uint32_t i = 0; i < pp_session.metric_count; i++) {
        uint64_t limit = limits->by_metric[i];
        if (limit == PP_NO_BUDGET)
            continue;
        if (values[i] > limit)
            PP_ADD(metrics[i].over_budget, 1);
        pp_budget_figures_merge(
            &metrics[i].budgets,
            &(struct pp_budget_figures){1, ~limit, limit, limit, values[i], limit});
    }
}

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
