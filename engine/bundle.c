/* SPDX-License-Identifier: MIT */
#include "bundle.h"

#include "region_tree.h"

/* Thousands of jobs may each hold some, so nodes and stretches are numbers of seven bits a byte. */
struct pp_piece {
    struct pp_piece *next;
    uint32_t node_count;
    uint32_t stretch_count;
    bool folded;
    uint8_t bytes[];
};

static struct {
    uint8_t *bytes;
    size_t size;
    size_t capacity;
} packed;

static void put(uint64_t number)
{
    enum { LONGEST = 10 };
    if (packed.size + LONGEST > packed.capacity) {
        packed.capacity = 2 * packed.capacity + 4096;
        PP_RESIZE(packed.bytes, packed.capacity);
    }
    for (; number > 127; number >>= 7)
        packed.bytes[packed.size++] = (uint8_t)(number | 128);
    packed.bytes[packed.size++] = (uint8_t)number;
}

static uint64_t take(const uint8_t **at)
{
    uint64_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
        number |= (uint64_t)(**at & 127) << shift;
        if (*(*at)++ < 128)
            return number;
    }
}

/* For a number that is mostly near the one before, on either side. */
static void put_near(uint64_t *last, uint64_t number)
{
    uint64_t step = number - *last;
    put(step << 1 ^ -(step >> 63));
    *last = number;
}

static uint64_t take_near(uint64_t *last, const uint8_t **at)
{
    uint64_t step = take(at);
    return *last += step >> 1 ^ -(step & 1);
}

struct last_numbers {
    uint64_t function;
    uint64_t site;
    uint64_t call_site;
    uint64_t stretch;
};

static void put_calls(const struct pp_tally *tally)
{
    const struct pp_figures *calls = &tally->per_call;
    put(calls->count);
    put(calls->max);
    put(calls->max - ~calls->inverted_min);
    if (pp_calls_are_equal(calls))
        return;
    put(calls->sum);
    put(calls->squares.low);
    put(calls->squares.high);
    for (unsigned k = pp_call_bucket(pp_figures_min(calls)); k <= pp_call_bucket(calls->max); k++)
        put(tally->histogram[k]);
}

/* `tally` is NULL to skip them. */
static void take_calls(struct pp_tally *tally, const uint8_t **at)
{
    uint64_t histogram[PP_CALL_BUCKETS] = {0};
    struct pp_figures calls = {.count = take(at)};
    calls.max = take(at);
    calls.inverted_min = ~(calls.max - take(at));
    unsigned first = pp_call_bucket(pp_figures_min(&calls));
    if (!pp_calls_are_equal(&calls)) {
        calls.sum = take(at);
        calls.squares.low = take(at);
        calls.squares.high = take(at);
        for (unsigned k = first; k <= pp_call_bucket(calls.max); k++)
            histogram[k] = take(at);
    }
    if (!tally)
        return;
    pp_calls_settle(&calls, histogram);
    pp_calls_settle(&tally->per_call, tally->histogram);
    pp_figures_merge(&tally->per_call, &calls);
    for (unsigned k = first; k <= pp_call_bucket(calls.max); k++)
        tally->histogram[k] += histogram[k];
}

/* Packs the tallies from `first` on: 0 with the root, or 1 without. */
static void pack(struct pp_bundle *bundle, struct pp_track *track, uint32_t first)
{
    pp_track_tally(track);
    pp_ran_sum_up(&track->ran);
    struct last_numbers last = {0};
    packed.size = 0;
    for (uint32_t i = first; i < track->tally_count; i++) {
        const struct pp_node *node = track->tallies[i].node;
        /* Counted from 1; 0 is the root that it is grafted on. */
        put(node->parent ? node->parent->tally - first : 0);
        put_near(&last.function, (uintptr_t)node->function);
        put_near(&last.site, node->site);
        put_near(&last.call_site, pp_node_call_site(track, node));
        put_calls(&track->tallies[i]);
    }
    for (uint32_t i = 0; i < track->ran.count; i++) {
        put_near(&last.stretch, track->ran.items[i].stretch);
        put(track->ran.items[i].runs);
    }
    struct pp_piece *piece = pp_driver_resize(NULL, sizeof(*piece) + packed.size);
    *piece = (struct pp_piece){bundle->pieces, track->tally_count - first, track->ran.count,
                               track->folded};
    __builtin_memcpy(piece->bytes, packed.bytes, packed.size);
    bundle->pieces = piece;
    bundle->size += sizeof(*piece) + packed.size;
}

static void unpack(struct pp_track *track, const struct pp_piece *piece)
{
    struct pp_node **targets = PP_NEW(struct pp_node *, piece->node_count + 1);
    targets[0] = &track->root;
    struct last_numbers last = {0};
    const uint8_t *at = piece->bytes;
    for (uint32_t i = 1; i <= piece->node_count; i++) {
        struct pp_node *parent = targets[take(&at)];
        const struct pp_function *function = (void *)(uintptr_t)take_near(&last.function, &at);
        struct pp_site site = {.key = (uint32_t)take_near(&last.site, &at)};
        site.code = take_near(&last.call_site, &at);
        targets[i] = parent ? pp_track_child(track, parent, function, site) : NULL;
        take_calls(targets[i] ? pp_track_tally_of(track, targets[i]) : NULL, &at);
    }
    pp_driver_free(targets);
    for (uint32_t i = 0; i < piece->stretch_count; i++) {
        struct pp_stretch_runs item = {.stretch = take_near(&last.stretch, &at)};
        item.runs = take(&at);
        pp_ran_add(&track->ran, &item, 1);
    }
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
    enum { SLACK = 1024 };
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
