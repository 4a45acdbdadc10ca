/* SPDX-License-Identifier: MIT */
#include "hashing.h"

#include <string.h>

#include "base/compiler.h"

/* By half words: with whole ones, some collisions would hold for every seed. */
guint hash_bytes(const void *bytes, size_t size)
{
    static uint64_t seed;
    if (!seed)
        seed = (uint64_t)g_random_int() << 32 | g_random_int();
    uint64_t state = seed + size;
    const char *end = (const char *)bytes + size;
    const char *at = bytes;
    for (uint32_t half; (size_t)(end - at) >= sizeof(half); at += sizeof(half)) {
        memcpy(&half, at, sizeof(half));
        state = pp_hash_step(state, half);
    }
    for (; at < end; at++)
        state = pp_hash_step(state, (uint8_t)*at);
    return (guint)state;
}

guint hash_text(const void *text)
{
    return hash_bytes(text, strlen(text));
}

guint hash_word(const void *key)
{
    return hash_bytes(key, sizeof(uint64_t));
}

static guint hash_id(const void *key)
{
    guint id = GPOINTER_TO_UINT(key);
    return hash_bytes(&id, sizeof(id));
}

GHashTable *table_by_id(GDestroyNotify free_value)
{
    return g_hash_table_new_full(hash_id, NULL, NULL, free_value);
}
