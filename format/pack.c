/* SPDX-License-Identifier: MIT */
/* Packing leaves out zero words: a mask word tells which of the next 64 words follow it. So a
 * hostile section grows at most 64 times. */
#include "pack.h"

enum { HEADER_WORDS = sizeof(struct pp_section) / 8, SNAPSHOT_ATTEMPTS = 4096 };

typedef uint64_t __attribute__((may_alias)) word;

/* Racing with the writer is the point; the sequence number finds the copies that it spoiled. */
__attribute__((no_sanitize("thread"))) bool
pp_section_snapshot(struct pp_section *copy, const struct pp_section *live, uint32_t size)
{
    word *into = (word *)copy;
    const volatile word *from = (const volatile word *)live;
    const volatile uint32_t *sequence = &live->sequence;
    for (unsigned attempt = 0; attempt < SNAPSHOT_ATTEMPTS; attempt++) {
        uint32_t before = *sequence;
        if (before & 1)
            continue;
        /* In order, since a count at a record's head vouches for the entries behind it. */
        for (uint32_t i = 0; i < size / 8; i++) {
            __atomic_thread_fence(__ATOMIC_ACQUIRE);
            into[i] = from[i];
        }
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        if (*sequence == before) {
            copy->size = size;
            return true;
        }
    }
    return false;
}

static uint32_t checksum(const struct pp_section *packed)
{
    const word *words = (const word *)packed;
    uint64_t hash = pp_hash_step(pp_hash_step(1, words[0]), words[1]);
    for (uint32_t i = HEADER_WORDS; i < packed->packed_size / 8; i++)
        hash = pp_hash_step(hash, words[i]);
    return (uint32_t)hash;
}

void pp_section_pack(struct pp_section *packed, const struct pp_section *section)
{
    const word *from = (const word *)section + HEADER_WORDS;
    size_t count = section->size / 8 - HEADER_WORDS;
    word *into = (word *)packed + HEADER_WORDS;
    word *mask = into;
    for (size_t i = 0; i < count; i++) {
        if (i % 64 == 0) {
            mask = into++;
            *mask = 0;
        }
        if (from[i]) {
            *mask |= (uint64_t)1 << i % 64;
            *into++ = from[i];
        }
    }
    *packed = (struct pp_section){.type = section->type,
                                  .fixed_size = section->fixed_size,
                                  .id = section->id,
                                  .size = section->size,
                                  .packed_size = (uint32_t)((char *)into - (char *)packed)};
    packed->checksum = checksum(packed);
}

bool pp_section_unpack(struct pp_section *section, const struct pp_section *packed)
{
#ifndef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION /* a hostile file has the right checksums */
    if (packed->checksum != checksum(packed))
        return false;
#endif
    const word *from = (const word *)packed + HEADER_WORDS;
    const word *end = (const word *)packed + packed->packed_size / 8;
    word *into = (word *)section + HEADER_WORDS;
    size_t count = packed->size / 8 - HEADER_WORDS;
    for (size_t first = 0; first < count; first += 64) {
        if (from == end)
            return false;
        for (uint64_t mask = *from++; mask; mask &= mask - 1) {
            size_t i = first + (size_t)__builtin_ctzll(mask);
            if (from == end || i >= count)
                return false;
            into[i] = *from++;
        }
    }
    *section = *packed;
    return from == end;
}
