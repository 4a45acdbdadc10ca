/* SPDX-License-Identifier: MIT */
#include "typical.h"

#include "format/figures.h"

/* Fewer costs than this say little about their spread. */
enum { ENOUGH_COSTS = 16 };

static void review(struct pp_typical *typical)
{
    uint64_t *costs = typical->samples;
    size_t count = (size_t)PP_MIN(typical->seen, (uint64_t)PP_COST_SAMPLES);
    for (size_t i = 1; i < count; i++) {
        uint64_t cost = costs[i];
        size_t at = i;
        for (; at && costs[at - 1] > cost; at--)
            costs[at] = costs[at - 1];
        costs[at] = cost;
    }
    typical->median = costs[(count - 1) / 2];
    typical->fence = pp_outlier_fence(costs[(count - 1) / 10], typical->median);
    if (count < ENOUGH_COSTS)
        typical->fence = PP_MAX(typical->fence, typical->median + typical->median / 2);
    typical->next_review = typical->seen + typical->seen / 16 + 1;
}

static bool is_outdated(const struct pp_typical *typical)
{
    return typical->count == 0 || typical->costliest > typical->fence + typical->fence / 2 ||
           typical->median > typical->costliest;
}

/* After a costly phase the median lags, but the neighbours tell a spike at once. */
static bool towers_over_neighbours(struct pp_typical *typical, uint64_t cost)
{
    enum { BLOCK = 4, TIMES = 3 };
    bool towers =
        typical->seen > BLOCK && cost / TIMES > PP_MAX(typical->recent[0], typical->recent[1]);
    typical->recent[0] = PP_MAX(typical->recent[0], cost);
    if (typical->seen % BLOCK == 0) {
        typical->recent[1] = typical->recent[0];
        typical->recent[0] = 0;
    }
    return towers;
}

enum pp_verdict pp_typical_judge(struct pp_typical *typical, uint64_t cost)
{
    uint64_t slot = typical->seen++;
    if (slot >= PP_COST_SAMPLES)
        slot = pp_hash_step(pp_hash_step(1, slot), slot) % typical->seen;
    if (slot < PP_COST_SAMPLES)
        typical->samples[slot] = cost;
    if (typical->seen >= typical->next_review)
        review(typical);
    if (towers_over_neighbours(typical, cost) || cost > typical->fence)
        return PP_OUTLIER;
    if (is_outdated(typical)) {
        typical->era++;
        typical->count = 1;
        /* Or one cheap iteration would end the era that it has just begun. */
        typical->costliest = PP_MAX(cost, typical->median);
        return PP_FIRST_OF_ERA;
    }
    typical->count++;
    if (cost <= typical->costliest)
        return PP_ORDINARY;
    typical->costliest = cost;
    return PP_COSTLIEST_ORDINARY;
}
