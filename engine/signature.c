/* SPDX-License-Identifier: MIT */
#include "signature.h"

/* Into each node's `entered`, which a finished track has no use for. Tallying would cost more. */
static void sum_up_calls(struct pp_track *track)
{
    for (const struct pp_finished_call *call = track->calls; call < track->next_call; call++)
        call->node->entered = 0;
    for (uint32_t i = 0; i < track->tally_count; i++) {
        struct pp_tally *tally = &track->tallies[i];
        pp_calls_settle(&tally->per_call, tally->histogram);
        tally->node->entered = tally->per_call.sum;
    }
    for (const struct pp_finished_call *call = track->calls; call < track->next_call; call++)
        call->node->entered += call->cost;
}

struct descent {
    const struct pp_track *track;
    double per_iteration;
    double half; /* of the excess */
    const struct pp_node *deepest;
    uint64_t digest;
};

static double excess_of(const struct descent *descent, const struct pp_node *node)
{
    const struct pp_track *track = descent->track;
    struct pp_tree_node *record =
        track->generation == track->tree->generation ? node->record : NULL;
    if (!record)
        return (double)node->entered;
    pp_calls_settle(&record->per_call, record->histogram);
    return (double)node->entered -
           (double)(record->per_call.sum - record->left_out_total) * descent->per_iteration;
}

/* A recursion's calls have no sites, so its depth makes no difference. */
PP_INLINE void try_step(struct descent *descent, const struct pp_node *node)
{
    if (node->parent != descent->deepest || excess_of(descent, node) <= descent->half)
        return;
    descent->deepest = node;
    if (node->site)
        descent->digest =
            pp_hash_step(pp_hash_step(descent->digest, pp_node_call_site(descent->track, node)),
                         pp_node_function(node));
}

/* Of the calls that hold over half of the excess. */
static uint64_t digest_of_path(struct pp_track *track, double per_iteration)
{
    sum_up_calls(track);
    struct descent descent = {track, per_iteration, 0, &track->root, 1};
    descent.half = excess_of(&descent, &track->root) / 2;
    track->root.entered = 0;
    /* In both, a parent comes before its children. */
    for (uint32_t i = 0; i < track->tally_count; i++)
        try_step(&descent, track->tallies[i].node);
    for (const struct pp_finished_call *call = track->next_call; call-- > track->calls;)
        try_step(&descent, call->node);
    return descent.digest;
}

static pp_code dearest_stretch(struct pp_ran *ran, const struct pp_region_runs *runs,
                               double per_iteration)
{
    pp_ran_sum_up(ran);
    uint64_t dearest = PP_NO_STRETCH;
    int64_t most = 0;
    for (const struct pp_stretch_runs *item = ran->items; item < ran->items + ran->count; item++) {
        int64_t price = pp_stretch_prices[item->stretch];
        int64_t excess = (int64_t)item->runs * price;
        if (excess <= most)
            continue;
        excess -= (int64_t)((double)(pp_region_runs_typical(runs, item->stretch) * price) *
                            per_iteration);
        if (excess > most) {
            most = excess;
            dearest = item->stretch;
        }
    }
    return dearest ? pp_stretch_known(dearest)->head.start : 0;
}

uint64_t pp_signature(struct pp_track *track, const struct pp_region_runs *runs,
                      uint64_t typical_count)
{
    double per_iteration = 1 / (double)PP_MAX(typical_count, 1U);
    return pp_hash_step(digest_of_path(track, per_iteration),
                        dearest_stretch(&track->ran, runs, per_iteration)) |
           (uint64_t)1 << 63;
}
