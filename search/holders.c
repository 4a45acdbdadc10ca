/* SPDX-License-Identifier: MIT */
#include "holders.h"

#include <stdlib.h>
#include <string.h>

/* Past a sanitizer's allocator, where libFuzzer would take each new holder for a leak. */
void *plain_malloc(size_t size) __asm__("__libc_malloc");
void plain_free(void *block) __asm__("__libc_free");

static struct pp_input *costliest;
/* It follows the last input that was not much cheaper, and so gets past a dip. */
static struct pp_input *wanderer;
static const struct pp_input *parent;
static uint64_t slack; /* for the parent's child, in 65,536ths of its cost */

static struct {
    uint32_t hits;
    struct pp_input *input;
} records[PP_MAX_EDGES];
static uint32_t looping[PP_MAX_EDGES]; /* the edges whose record is above one */
static uint32_t looping_count;

/* An input is copied only once it holds something. */
struct candidate {
    const uint8_t *bytes;
    size_t size;
    struct pp_input *copy;
};

static void let_go(struct pp_input **place)
{
    if (*place && --(*place)->holds == 0)
        plain_free(*place);
    *place = NULL;
}

static void hand_over(struct pp_input **place, struct candidate *candidate)
{
    if (!candidate->copy) {
        if (!(candidate->copy = plain_malloc(sizeof(struct pp_input) + candidate->size)))
            abort();
        *candidate->copy = (struct pp_input){.cost = pp_run.cost, .size = candidate->size};
        memcpy(candidate->copy->bytes, candidate->bytes, candidate->size);
    }
    candidate->copy->holds++;
    let_go(place);
    *place = candidate->copy;
}

/* A tie takes a record over, so that the search drifts across a plateau. */
bool pp_holders_offer(const uint8_t *bytes, size_t size)
{
    struct candidate candidate = {bytes, size, NULL};
    bool is_better = pp_run.cost > (costliest ? costliest->cost : 0);
    if (!wanderer || is_better ||
        (parent == wanderer && pp_run.cost + (wanderer->cost * slack >> 16) >= wanderer->cost))
        hand_over(&wanderer, &candidate);
    parent = NULL;
    if (!costliest || pp_run.cost >= costliest->cost)
        hand_over(&costliest, &candidate);
    for (uint32_t i = 0; i < pp_run.edge_count; i++) {
        uint32_t edge = pp_run.edges[i];
        uint32_t hits = pp_run.most_hits[edge];
        if (hits < records[edge].hits || hits < 2)
            continue;
        if (!records[edge].hits)
            looping[looping_count++] = edge;
        is_better |= hits > records[edge].hits;
        records[edge].hits = hits;
        hand_over(&records[edge].input, &candidate);
    }
    return is_better;
}

void pp_holders_forget(void)
{
    let_go(&costliest);
    let_go(&wanderer);
    for (; looping_count; looping_count--) {
        let_go(&records[looping[looping_count - 1]].input);
        records[looping[looping_count - 1]].hits = 0;
    }
}

const struct pp_input *pp_holders_costliest(void)
{
    return costliest;
}

/* Of two at random, the one whose edge runs more often. */
static const struct pp_input *holder_of_an_edge(uint64_t chance)
{
    if (!looping_count)
        return NULL;
    uint32_t one = looping[(chance & UINT32_MAX) % looping_count];
    uint32_t other = looping[(chance >> 32) % looping_count];
    return records[records[one].hits > records[other].hits ? one : other].input;
}

/* The loss that the wanderer accepts, in 65,536ths. It falls to nothing, and then starts over for
 * twice as long. */
static uint64_t next_temperature(void)
{
    enum { HOTTEST = 1200, FIRST_PERIOD = 1 << 12, LONGEST_PERIOD = 1 << 18 };
    static uint64_t period = FIRST_PERIOD;
    static uint64_t left;
    if (!left)
        left = period = period < LONGEST_PERIOD ? 2 * period : period;
    return HOTTEST * --left / period;
}

const struct pp_input *pp_holders_choose(uint64_t chance)
{
    uint64_t rest = chance >> 3;
    switch (chance % 8) {
    case 0:
        return parent = NULL;
    case 1:
    case 2:
        return parent = holder_of_an_edge(rest);
    case 3:
    case 4:
        return parent = costliest;
    default:
        /* Each further step of loss is half as likely to be accepted. */
        slack = next_temperature() * (uint64_t)__builtin_ctzll(rest | 1ULL << 32);
        return parent = wanderer;
    }
}
