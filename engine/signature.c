/* SPDX-License-Identifier: MIT */
#include "signature.h"

static double excess_of(const struct pp_track *track, struct pp_tally *tally, double typical_count)
{
    pp_calls_settle(&tally->per_call, tally->histogram);
    struct pp_tree_node *record =
        track->generation == track->tree->generation ? tally->node->record : NULL;
    if (!record)
        return (double)tally->per_call.sum;
    pp_calls_settle(&record->per_call, record->histogram);
    return (double)tally->per_call.sum -
           (double)(record->per_call.sum - record->left_out_total) / typical_count;
}

/* Follows the calls that hold over half of the excess. A recursion's calls have no sites, so its
 * depth makes no difference. */
static uint64_t digest_of_path(struct pp_track *track, double typical_count)
{
    pp_track_tally(track);
    double half = excess_of(track, &track->tallies[0], typical_count) / 2;
    const struct pp_node *deepest = &track->root;
    uint64_t digest = 1;
    for (uint32_t i = 1; i < track->tally_count; i++) {
        const struct pp_node *node = track->tallies[i].node;
        if (node->parent != deepest || excess_of(track, &track->tallies[i], typical_count) <= half)
            continue;
        deepest = node;
        if (node->site)
            digest = pp_hash_step(pp_hash_step(digest, pp_node_call_site(track, node)),
                                  pp_node_function(node));
    }
    return digest;
}

static pp_code dearest_stretch(struct pp_ran *ran, const struct pp_region_runs *runs,
                               double typical_count)
{
    pp_ran_sum_up(ran);
    pp_code dearest = 0;
    double most = 0;
    for (uint32_t i = 0; i < ran->count; i++) {
        double more_runs =
            (double)(int64_t)ran->items[i].runs -
            (double)pp_region_runs_typical(runs, ran->items[i].stretch) / typical_count;
        if (more_runs <= 0)
            continue;
        const struct pp_known_stretch *stretch = pp_stretch_known(ran->items[i].stretch);
        double excess = 0;
        for (uint32_t k = 0; k < stretch->head.step_count; k++)
            excess += more_runs * stretch->steps[k].price;
        if (excess > most) {
            most = excess;
            dearest = stretch->head.start;
        }
    }
    return dearest;
}

uint64_t pp_signature(struct pp_track *track, const struct pp_region_runs *runs,
                      uint64_t typical_count)
{
    double count = (double)PP_MAX(typical_count, 1U);
    return pp_hash_step(digest_of_path(track, count), dearest_stretch(&track->ran, runs, count)) |
           (uint64_t)1 << 63;
}
