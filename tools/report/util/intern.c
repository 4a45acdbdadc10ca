/* SPDX-License-Identifier: MIT */
#include "intern.h"

#include <string.h>

#include "hashing.h"

static GHashTable *names;
static GHashTable *blocks;
static GSList *caches; /* of the variables that hold them */

static const char *intern_owned(char *text)
{
    if (!names)
        names = g_hash_table_new_full(hash_text, g_str_equal, g_free, NULL);
    const char *known = g_hash_table_lookup(names, text);
    if (known) {
        g_free(text);
        return known;
    }
    g_hash_table_add(names, text);
    return text;
}

const char *intern(const char *text)
{
    const char *known = names ? g_hash_table_lookup(names, text) : NULL;
    return known ? known : intern_owned(g_strdup(text));
}

const char *intern_field(const char *text, size_t size)
{
    size_t length = strnlen(text, size);
    if (length > MAX_NAME_BYTES)
        return intern_format("%.*s…", MAX_NAME_BYTES - (int)strlen("…"), text);
    return intern_owned(g_strndup(text, length));
}

const char *intern_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return intern_owned(text);
}

const char *without_folder(const char *path)
{
    const char *slash = path ? strrchr(path, '/') : NULL;
    return slash ? intern(slash + 1) : path;
}

struct block {
    const void *bytes; /* right behind this, once it is in the table */
    size_t key_size;
};

static guint hash_block(const void *key)
{
    const struct block *block = key;
    return hash_bytes(block->bytes, block->key_size);
}

static gboolean blocks_are_equal(const void *first, const void *second)
{
    const struct block *a = first;
    const struct block *b = second;
    return a->key_size == b->key_size && memcmp(a->bytes, b->bytes, a->key_size) == 0;
}

const void *intern_block(const void *bytes, size_t size, size_t key_size)
{
    if (!blocks)
        blocks = g_hash_table_new_full(hash_block, blocks_are_equal, g_free, NULL);
    struct block *block = g_hash_table_lookup(blocks, &(struct block){bytes, key_size});
    if (!block) {
        block = g_malloc(sizeof(*block) + size);
        *block = (struct block){memcpy(block + 1, bytes, size), key_size};
        g_hash_table_add(blocks, block);
    }
    return block->bytes;
}

GHashTable *intern_cache(GHashTable **cache, GDestroyNotify free_value)
{
    if (!*cache) {
        *cache = g_hash_table_new_full(NULL, NULL, NULL, free_value);
        caches = g_slist_prepend(caches, (void *)cache);
    }
    return *cache;
}

void intern_forget(void)
{
    for (; caches; caches = g_slist_delete_link(caches, caches))
        g_clear_pointer((GHashTable **)caches->data, g_hash_table_unref);
    g_clear_pointer(&names, g_hash_table_unref);
    g_clear_pointer(&blocks, g_hash_table_unref);
}
