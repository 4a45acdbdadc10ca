/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A hash map from a word other than 0 to a pointer. All zeros is an empty map. */
#ifndef PP_MAP_H
#define PP_MAP_H

#include "base/compiler.h"

struct pp_map_entry {
    uint64_t key;
    void *value;
};

struct pp_map {
    struct pp_map_entry *entries;
    size_t capacity;
    size_t used;
};

PP_INLINE struct pp_map_entry *pp_map_probe(const struct pp_map *map, uint64_t key)
{
    size_t at = pp_hash_step(0, key);
    for (;; at++) {
        struct pp_map_entry *entry = &map->entries[at & (map->capacity - 1)];
        if (PP_LIKELY(entry->key == key) || entry->key == 0)
            return entry;
    }
}

/* NULL if the key is absent. */
PP_INLINE void *pp_map_get(const struct pp_map *map, uint64_t key)
{
    return PP_LIKELY(map->capacity) ? pp_map_probe(map, key)->value : NULL;
}

/* A NULL value removes the key. */
void pp_map_set(struct pp_map *map, uint64_t key, void *value);
void pp_map_remove_range(struct pp_map *map, uint64_t start, uint64_t end);
void pp_map_clear(struct pp_map *map);

#endif
