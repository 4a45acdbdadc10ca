/* SPDX-License-Identifier: MIT */
#include "bundle.h"

#include "region_tree.h"

struct packed_node {
    const struct pp_function *function;
    pp_code call_site;
    uint32_t site;
    uint32_t parent; /* counted from 1; 0 is the root that it is grafted on */
    struct pp_figures per_call;
};

/* Behind the nodes lie the stretches, and then the buckets in use of the nodes whose calls differ.
 */
struct pp_piece {
    struct pp_piece *next;
    uint32_t node_count;
    uint32_t stretch_count;
    bool folded;
    struct packed_node nodes[];
};

static unsigned first_bucket(const struct pp_figures *calls)
{
    return pp_call_bucket(pp_figures_min(calls));
}

static size_t bucket_count(const struct pp_figures *calls)
{
    return pp_calls_are_equal(calls) ? 0 : pp_call_bucket(calls->max) + 1 - first_bucket(calls);
}

static struct pp_stretch_runs *stretches_of(struct pp_piece *piece)
{
    return (void *)(piece->nodes + piece->node_count);
}

static uint64_t *buckets_of(struct pp_piece *piece)
{
    return (void *)(stretches_of(piece) + piece->stretch_count);
}

/* Packs the tallies from `first` on: 0 with the root, or 1 without. */
static void pack(struct pp_bundle *bundle, struct pp_track *track, uint32_t first)
{
    pp_track_tally(track);
    pp_ran_sum_up(&track->ran);
    uint32_t count = track->tally_count - first;
    const struct pp_tally *tallies = track->tallies + first;
    size_t size = sizeof(struct pp_piece) + count * sizeof(struct packed_node) +
                  track->ran.count * sizeof(struct pp_stretch_runs);
    for (uint32_t i = 0; i < count; i++)
        size += bucket_count(&tallies[i].per_call) * sizeof(uint64_t);
    struct pp_piece *piece = pp_driver_resize(NULL, size);
    *piece = (struct pp_piece){bundle->pieces, count, track->ran.count, track->folded};
    for (uint32_t i = 0; i < track->ran.count; i++)
        stretches_of(piece)[i] = track->ran.items[i];
    uint64_t *buckets = buckets_of(piece);
    for (uint32_t i = 0; i < count; i++) {
        const struct pp_node *node = tallies[i].node;
        const struct pp_figures *calls = &tallies[i].per_call;
        piece->nodes[i] =
            (struct packed_node){node->function, pp_node_call_site(track, node), node->site,
                                 node->parent ? node->parent->tally - first : 0, *calls};
        for (size_t k = 0; k < bucket_count(calls); k++)
            *buckets++ = tallies[i].histogram[first_bucket(calls) + k];
    }
    bundle->pieces = piece;
    bundle->size += size;
}

static void add_calls(struct pp_tally *tally, struct pp_figures calls, const uint64_t *buckets)
{
    uint64_t histogram[PP_CALL_BUCKETS] = {0};
    for (size_t k = 0; k < bucket_count(&calls); k++)
        histogram[first_bucket(&calls) + k] = buckets[k];
    pp_calls_settle(&calls, histogram);
    pp_calls_settle(&tally->per_call, tally->histogram);
    pp_figures_merge(&tally->per_call, &calls);
    for (unsigned k = first_bucket(&calls); k <= pp_call_bucket(calls.max); k++)
        tally->histogram[k] += histogram[k];
}

static void unpack(struct pp_track *track, struct pp_piece *piece)
{
    struct pp_node **targets = PP_NEW(struct pp_node *, piece->node_count + 1);
    targets[0] = &track->root;
    const uint64_t *buckets = buckets_of(piece);
    for (uint32_t i = 0; i < piece->node_count; i++) {
        const struct packed_node *packed = &piece->nodes[i];
        if (targets[packed->parent])
            targets[i + 1] = pp_track_child(track, targets[packed->parent], packed->function,
                                            (struct pp_site){packed->site, packed->call_site});
        if (targets[i + 1])
            add_calls(pp_track_tally_of(track, targets[i + 1]), packed->per_call, buckets);
        buckets += bucket_count(&packed->per_call);
    }
    pp_driver_free(targets);
    pp_ran_add(&track->ran, stretches_of(piece), piece->stretch_count);
    track->folded |= piece->folded;
}

void pp_track_graft(struct pp_track *track, const struct pp_bundle *bundle)
{
    for (struct pp_piece *piece = bundle->pieces; piece; piece = piece->next)
        unpack(track, piece);
    /* As if it had begun that much earlier, and its open calls that much later. */
    track->origin -= bundle->cost * PP_MAX(pp_driver.primary_divisor, 1U);
    for (struct pp_node *node = track->cursor; node->parent; node = node->parent)
        node->entered += bundle->cost;
}

static void compact(struct pp_bundle *bundle)
{
    static struct pp_tree scratch;
    struct pp_track *track = pp_track_take(&scratch);
    uint64_t cost = bundle->cost;
    pp_track_graft(track, bundle);
    pp_bundle_free(bundle);
    pack(bundle, track, 1);
    pp_track_close(track);
    bundle->cost = cost;
    bundle->compact_size = bundle->size;
}

void pp_bundle_add(struct pp_bundle *bundle, struct pp_track *track)
{
    enum { SLACK = 2048 };
    pack(bundle, track, 0);
    bundle->cost += track->tallies[0].per_call.max;
    if (!bundle->compact_size)
        bundle->compact_size = bundle->size;
    if (bundle->size > 2 * bundle->compact_size + SLACK)
        compact(bundle);
}

void pp_bundle_free(struct pp_bundle *bundle)
{
    while (bundle->pieces) {
        struct pp_piece *piece = bundle->pieces;
        bundle->pieces = piece->next;
        pp_driver_free(piece);
    }
    *bundle = (struct pp_bundle){0};
}
