/* SPDX-License-Identifier: MIT */
#include "blocks.h"

#include "engine/map.h"
#include "engine/stretches.h"

static struct pp_map known;

static bool is_in_flash(const struct instruction *it)
{
    return it->address < prices[PRICE_FLASH_END];
}

static uint32_t refill_price(const struct instruction *it)
{
    return prices[PRICE_REFILL] + (is_in_flash(it) ? prices[PRICE_FLASH_WAIT] : 0);
}

static uint32_t fetch_price(const struct instruction *it)
{
    uint32_t line = prices[PRICE_FLASH_LINE_BYTES];
    bool enters_line = (it->address - 1) / line != (it->address + it->size - 1) / line;
    return is_in_flash(it) && enters_line ? prices[PRICE_FLASH_LINE_WAIT] : 0;
}

static bool is_pipelined(const struct instruction *it, const struct instruction *before)
{
    bool is_single =
        it->price == PRICE_LOAD || it->price == PRICE_STORE || it->price == PRICE_STORE_INDEXED;
    return is_single && it->flow == FLOW_ON && before->price == PRICE_LOAD &&
           !(before->results & it->addressed_by);
}

/* With no refill for a branch. `before` has no size at the start of a block. */
static uint32_t price_of(const struct instruction *it, const struct instruction *before)
{
    uint32_t price = prices[it->price] + it->words * prices[PRICE_WORD];
    if (is_pipelined(it, before))
        price = MIN(price, prices[PRICE_PIPELINED]);
    if (it->price == PRICE_IT && before->size == 2)
        price = prices[PRICE_IT_FOLDED];
    if (!(before->traits & TRAIT_LOADS) && before->results & it->addressed_by)
        price += prices[PRICE_ADDRESS_STALL];
    if (before->float_results & it->float_operands)
        price += prices[PRICE_FLOAT_STALL];
    if (it->traits & TRAIT_REFILLS)
        price += refill_price(it);
    return price + fetch_price(it);
}

static struct way make_way(const struct block *block, const struct pp_stretch_step *steps)
{
    struct way way = {.plain_to = NOWHERE};
    for (uint32_t i = 0; i < block->count; i++)
        way.cycles += steps[i].price;
    if (pp_driver.counts_lines)
        way.stretch = pp_stretch_number(block->start, steps, block->count);
    return way;
}

static void price_ways(struct block *block)
{
    static const struct instruction nothing;
    const struct instruction *last = block->last;
    const struct instruction *before = block->follows ? block->follows->last : &nothing;
    struct pp_stretch_step *steps = g_new0(struct pp_stretch_step, block->count);
    for (uint32_t i = 0; i < block->count; i++) {
        const struct instruction *it = &block->instructions[i];
        steps[i] = (struct pp_stretch_step){(uint16_t)(it->address - block->start), true,
                                            price_of(it, before)};
        before = it;
    }
    uint32_t *last_price = &steps[block->count - 1].price;
    block->taken = block->passed = (struct way){.plain_to = NOWHERE};
    if (last->flow != FLOW_ON) {
        bool calls_us = block->callee && block->callee->base.flags & PP_FUNCTION_API;
        *last_price = calls_us ? 0 : *last_price + refill_price(last);
        block->taken = make_way(block, steps);
        *last_price = prices[PRICE_BRANCH] + fetch_price(last);
    }
    if (last->flow == FLOW_ON || last->is_conditional)
        block->passed = make_way(block, steps);
    g_free(steps);
}

static void describe_ending(struct block *block)
{
    const struct instruction *last = block->last;
    struct function *own = function_around(last->address);
    if (last->flow == FLOW_CALL)
        block->callee = function_around(last->target);
    else if (last->flow == FLOW_BRANCH && last->target != own->start)
        block->callee = function_at(last->target);
    block->calls = last->flow == FLOW_CALL ? last->target : NOWHERE;
    block->returns = last->flow == FLOW_RETURN && !block->switches_stacks;
    price_ways(block);
    bool may_be_stuck = last->target == block->start && own->handles_faults;
    if (last->flow == FLOW_BRANCH && !block->callee && !may_be_stuck)
        block->taken.plain_to = last->target;
    if (last->flow != FLOW_ON && last->is_conditional)
        block->passed.plain_to = block->end;
}

static struct block *make_block(const struct instruction *instructions, uint32_t count,
                                const struct block *follows)
{
    struct block *block = pp_driver_allocate(1, sizeof(*block) + count * sizeof(*instructions));
    block->start = instructions->address;
    block->count = count;
    block->follows = follows;
    block->governed_after = follows ? follows->governed_after : 0;
    bool has_saved = false;
    for (uint32_t i = 0; i < count; i++) {
        struct instruction *it = &block->instructions[i];
        *it = instructions[i];
        it->is_conditional |= block->governed_after > 0;
        block->governed_after = block->governed_after ? block->governed_after - 1 : it->governs;
        block->traits |= it->traits;
        block->switches_stacks |= has_saved && it->traits & TRAIT_LOADS_SP;
        has_saved |= it->traits & TRAIT_MOVES_CONTEXT && it->traits & TRAIT_STORES;
    }
    block->last = &block->instructions[count - 1];
    block->switches_stacks &= block->last->flow == FLOW_RETURN;
    block->end = block->last->address + block->last->size;
    block->begins = function_at(block->start);
    describe_ending(block);
    return block;
}

static struct block *find_or_make(uint64_t key, const struct instruction *instructions,
                                  uint32_t count, const struct block *follows)
{
    struct block *block = pp_map_get(&known, key | 1);
    if (!block)
        pp_map_set(&known, key | 1, block = make_block(instructions, count, follows));
    return block;
}

struct block *block_get(const struct instruction *instructions, uint32_t count, uint64_t digest)
{
    return find_or_make(pp_hash_step(digest, instructions->address), instructions, count, NULL);
}

struct block *block_sequel(struct block *block, struct block *next)
{
    if (PP_UNLIKELY(block->plain_sequel != next)) {
        /* All that can differ in what comes before an address. */
        const struct instruction *last = block->last;
        uint64_t key = pp_hash_step(pp_hash_step(2, (uintptr_t)next),
                                    (uint64_t)last->address << 32 | block->governed_after);
        block->plain_sequel = next;
        block->sequel = find_or_make(key, next->instructions, next->count, block);
    }
    return block->sequel;
}

struct block *block_prefix(struct block *block, uint32_t address)
{
    if (block->prefix && block->prefix->last->address == address)
        return block->prefix;
    for (uint32_t count = 1; count < block->count; count++)
        if (block->instructions[count - 1].address == address)
            return block->prefix =
                       find_or_make(pp_hash_step(pp_hash_step(3, (uintptr_t)block), count),
                                    block->instructions, count, block->follows);
    return block;
}
