/* SPDX-License-Identifier: MIT */
/* The blocks that QEMU runs, with their prices. QEMU also ends a block at a page's end, at a
 * device and when a timer is due; none of that may change a count. */
#ifndef PP_QEMU_BLOCKS_H
#define PP_QEMU_BLOCKS_H

#include "functions.h"
#include "thumb.h"

/* No block starts at an odd address. */
enum { NOWHERE = 1 };

/* One way out of a block, and the cost of the whole block if it is left so. */
struct way {
    uint32_t plain_to; /* where it leads if there is nothing to do but count; else NOWHERE */
    uint32_t cycles;
    uint32_t stretch;
};

struct block {
    uint32_t start;
    uint32_t count;
    unsigned traits; /* of all its instructions */
    struct way taken;
    struct way passed;
    uint32_t end;
    uint32_t calls;          /* the target of a direct call, or NOWHERE */
    bool returns;            /* on the same stack */
    bool switches_stacks;    /* it saves registers, loads the stack pointer and returns */
    struct function *begins; /* that which starts where it does, or NULL */
    struct function *callee; /* of a direct call, or of a branch to another function */
    const struct instruction *last;
    /* Only blocks.c knows these. */
    unsigned governed_after; /* what is left of an IT block */
    const struct block *follows;
    const struct block *plain_sequel;
    struct block *sequel;
    struct block *prefix;
    struct instruction instructions[];
};

/* Whether `next` can follow with no branch taken. */
static inline bool block_runs_into(const struct block *block, const struct block *next)
{
    return next->start == block->end &&
           (block->last->flow == FLOW_ON || block->last->is_conditional);
}

/* The same code always gives the same block. `digest` is of its bytes. */
struct block *block_get(const struct instruction *instructions, uint32_t count, uint64_t digest);
/* `next` as it is priced when `block`, which ends with no branch, runs into it. */
struct block *block_sequel(struct block *block, struct block *next);
/* As far as the instruction at `address`; all of it, if that is not in it. */
struct block *block_prefix(struct block *block, uint32_t address);

#endif
