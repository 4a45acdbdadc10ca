/* SPDX-License-Identifier: MIT */
/* Where a walk of another process's stack starts. */
#ifndef WAITS_STACK_COPY_H
#define WAITS_STACK_COPY_H

#include <string.h>

#include "code_map.h"

struct stack_copy {
    struct code_map *map;
    uint64_t address;
    const uint8_t *bytes;
    size_t size;
    bool stands_still; /* so that what the copy lacks may be read from the process */
    bool went_beyond;  /* and was */
};

static inline bool stack_word(struct stack_copy *stack, uint64_t address, uint64_t *word)
{
    *word = 0;
    if (stack->size >= sizeof(long) && address - stack->address <= stack->size - sizeof(long))
        return memcpy(word, stack->bytes + (address - stack->address), sizeof(long));
    stack->went_beyond |= stack->stands_still;
    return stack->stands_still &&
           code_map_read(stack->map, address, word, sizeof(long)) == sizeof(long);
}

#endif
