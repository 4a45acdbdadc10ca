/* SPDX-License-Identifier: MIT */
#include "stretches.h"

#include "track.h"

struct pp_stretch_counters pp_stretch_counters;
uint32_t *pp_stretch_prices;

static struct pp_known_stretch **known;
static uint32_t *summed_at; /* by number: 1 + its index, during pp_ran_sum_up */
static uint32_t known_count = PP_NO_STRETCH + 1;
static uint32_t known_capacity;
static struct pp_map by_digest;
static struct pp_map for_costs; /* by address */

void pp_stretches_start(bool count_lines)
{
    pp_driver.counts_lines = count_lines;
    pp_stretch_counters.end = pp_stretch_counters.listed;
    pp_stretch_counters.minus_runs[PP_NO_STRETCH] = UINT64_MAX; /* and so it is never listed */
}

uint32_t pp_stretch_number(pp_address start, const struct pp_stretch_step *steps, uint32_t count)
{
    pp_code code = pp_driver.code_at(start);
    uint64_t digest = pp_hash_step(1, code);
    for (const struct pp_stretch_step *step = steps; step < steps + count; step++)
        digest = pp_hash_step(digest, (uint64_t)step->price << 32 | (uint64_t)step->begins << 16 |
                                          step->offset);
    uint32_t number = (uint32_t)pp_map_get_number(&by_digest, digest);
    if (number || known_count == PP_MAX_STRETCHES)
        return number;
    if (known_count >= known_capacity) {
        known_capacity = 2 * known_count + 1024;
        PP_RESIZE(known, known_capacity);
        PP_RESIZE(pp_stretch_prices, known_capacity);
        pp_driver_free(summed_at);
        summed_at = PP_NEW(uint32_t, known_capacity);
    }
    number = known_count++;
    known[number] = pp_driver_allocate(1, sizeof(**known) + count * sizeof(*steps));
    known[number]->head =
        (struct pp_stretch){code, pp_driver.function_around(start), number, count};
    __builtin_memcpy(known[number]->steps, steps, count * sizeof(*steps));
    pp_stretch_prices[number] = 0;
    for (uint32_t i = 0; i < count; i++)
        pp_stretch_prices[number] += steps[i].price;
    pp_map_set_number(&by_digest, digest, number);
    return number;
}

uint32_t pp_stretch_for_costs(pp_address address)
{
    uint32_t number = (uint32_t)pp_map_get_number(&for_costs, address);
    if (!number) {
        number = pp_stretch_number(address, &(struct pp_stretch_step){.price = 1}, 1);
        pp_map_set_number(&for_costs, address, number);
    }
    return number;
}

struct pp_known_stretch *pp_stretch_known(uint64_t number)
{
    return known[number];
}

void pp_stretches_forget_addresses(void)
{
    pp_map_clear(&for_costs);
}

void pp_ran_sum_up(struct pp_ran *ran)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < ran->count; i++) {
        struct pp_stretch_runs item = ran->items[i];
        if (summed_at[item.stretch]) {
            ran->items[summed_at[item.stretch] - 1].runs += item.runs;
        } else {
            ran->items[count] = item;
            summed_at[item.stretch] = ++count;
        }
    }
    ran->count = count;
    while (count)
        summed_at[ran->items[--count].stretch] = 0;
}

static struct pp_stretch_runs *append(struct pp_ran *ran, uint32_t count)
{
    if (PP_UNLIKELY(ran->count + count > ran->capacity)) {
        pp_ran_sum_up(ran);
        ran->capacity = PP_MAX(ran->capacity, 2 * (ran->count + count) + 16);
        PP_RESIZE(ran->items, ran->capacity);
    }
    ran->count += count;
    return ran->items + ran->count - count;
}

void pp_ran_add(struct pp_ran *ran, const struct pp_stretch_runs *items, uint32_t count)
{
    if (count)
        __builtin_memcpy(append(ran, count), items, count * sizeof(*items));
}

void pp_stretches_discard(void)
{
    if (!pp_driver.counts_lines)
        return;
    for (const uint32_t *at = pp_stretch_counters.listed; at < pp_stretch_counters.end; at++)
        pp_stretch_counters.minus_runs[*at] = 0;
    pp_stretch_counters.end = pp_stretch_counters.listed;
}

void pp_stretches_collect(const struct pp_guest_thread *thread)
{
    if (!pp_driver.counts_lines || !thread->tracks || thread->freezes) {
        pp_stretches_discard();
        return;
    }
    uint32_t count = (uint32_t)(pp_stretch_counters.end - pp_stretch_counters.listed);
    if (count == 0)
        return;
    struct pp_stretch_runs *items = append(&thread->tracks->ran, count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t number = pp_stretch_counters.listed[i];
        items[i] = (struct pp_stretch_runs){number, -pp_stretch_counters.minus_runs[number]};
        pp_stretch_counters.minus_runs[number] = 0;
    }
    pp_stretch_counters.end = pp_stretch_counters.listed;
    for (struct pp_track *outer = thread->tracks->next; outer; outer = outer->next)
        pp_ran_add(&outer->ran, items, count);
}

void pp_stretches_charge_call(const struct pp_guest_thread *thread, pp_address resume, int64_t cost)
{
    if (!pp_driver.counts_lines || !thread->tracks || thread->freezes || !resume || !cost)
        return;
    uint32_t number = pp_stretch_for_costs(resume - 1);
    for (struct pp_track *track = thread->tracks; track && number; track = track->next)
        *append(&track->ran, 1) = (struct pp_stretch_runs){number, (uint64_t)cost};
}
