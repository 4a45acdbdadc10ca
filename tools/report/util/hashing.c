/* SPDX-License-Identifier: MIT */
#include "hashing.h"

#include <string.h>

#include "base/compiler.h"

/* By bytes: with whole words, some collisions would hold for every seed. */
static guint hash(const void *bytes, size_t size)
{
    static uint64_t seed;
    if (!seed)
        seed = (uint64_t)g_random_int() << 32 | g_random_int();
    uint64_t state = seed;
    for (size_t i = 0; i < size; i++)
        state = pp_hash_step(state, ((const uint8_t *)bytes)[i]);
    return (guint)state;
}

guint hash_text(const void *text)
{
    return hash(text, strlen(text));
}

guint hash_bytes(const void *gbytes)
{
    gsize size;
    const void *bytes = g_bytes_get_data((GBytes *)gbytes, &size);
    return hash(bytes, size);
}

guint hash_word(const void *key)
{
    return hash(key, sizeof(uint64_t));
}

static guint hash_id(const void *key)
{
    guint id = GPOINTER_TO_UINT(key);
    return hash(&id, sizeof(id));
}

GHashTable *table_by_id(GDestroyNotify free_value)
{
    return g_hash_table_new_full(hash_id, NULL, NULL, free_value);
}
