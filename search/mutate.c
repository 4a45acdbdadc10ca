/* SPDX-License-Identifier: MIT */
#include "mutate.h"

#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);

uint64_t pp_random(uint64_t *state)
{
    uint64_t mixed = *state += 0x9e3779b97f4a7c15U;
    for (int round = 0; round < 2; round++)
        mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93U;
    return mixed ^ mixed >> 32;
}

static size_t pick_below(size_t limit, uint64_t *random)
{
    return (size_t)(pp_random(random) % limit);
}

size_t pp_fill_at_random(uint8_t *bytes, size_t room, uint64_t *random)
{
    for (size_t i = 0; i < room; i++)
        bytes[i] = (uint8_t)pp_random(random);
    return room;
}

static void move_byte(uint8_t *bytes, size_t from, size_t to)
{
    uint8_t moved = bytes[from];
    if (from < to)
        memmove(bytes + from, bytes + from + 1, to - from);
    else
        memmove(bytes + to + 1, bytes + to, from - to);
    bytes[to] = moved;
}

/* Gives one byte another rank among all, and leaves the others in their order. */
static void change_rank(uint8_t *bytes, size_t size, size_t at, uint8_t value)
{
    uint8_t old = bytes[at];
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(bytes[i] + (bytes[i] >= value && bytes[i] < old) -
                             (bytes[i] <= value && bytes[i] > old));
    bytes[at] = value;
}

/* What is costly once is often costlier over again. */
static size_t repeat_piece(uint8_t *bytes, size_t size, size_t room, uint64_t *random)
{
    size_t start = pick_below(size, random);
    size_t length = 1 + pick_below((size_t)1 << pick_below(7, random), random);
    size_t end = start + length < size ? start + length : size;
    size_t reach = pick_below(room - end + 1, random);
    size_t last = end + (reach >> pick_below(4, random));
    for (size_t at = end; at < last; at++)
        bytes[at] = bytes[at - (end - start)];
    return last > size ? last : size;
}

size_t pp_mutate(uint8_t *bytes, size_t size, size_t room, uint64_t *random)
{
    if (!size)
        return LLVMFuzzerMutate(bytes, size, room);
    size_t one = pick_below(size, random);
    size_t other = pick_below(size, random);
    uint8_t byte = bytes[one];
    switch (pp_random(random) % 14) {
    case 0:
    case 1:
        bytes[one] = (uint8_t)pp_random(random);
        return size;
    case 2:
        bytes[one] = (uint8_t)(bytes[other] + pp_random(random) % 3 - 1);
        return size;
    case 3:
    case 4:
        bytes[one] = bytes[other];
        bytes[other] = byte;
        return size;
    case 5:
        move_byte(bytes, one, other);
        return size;
    case 6:
    case 7:
        change_rank(bytes, size, one, bytes[other]);
        return size;
    case 8:
        return repeat_piece(bytes, size, room, random);
    default:
        return LLVMFuzzerMutate(bytes, size, room);
    }
}
