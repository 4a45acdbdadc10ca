/* SPDX-License-Identifier: MIT */
/* A hash map from a number other than 0 to a number or a pointer. All zeros is an empty map. */
#ifndef PP_MAP_H
#define PP_MAP_H

#include "base/compiler.h"

struct pp_map_entry {
    uint64_t key;
    uint64_t value;
};

struct pp_map {
    struct pp_map_entry *entries;
    size_t capacity;
    size_t used;
};

PP_INLINE struct pp_map_entry *pp_map_probe(const struct pp_map *map, uint64_t key)
{
    size_t at = (size_t)pp_hash_step(0, key);
    for (;; at++) {
        struct pp_map_entry *entry = &map->entries[at & (map->capacity - 1)];
        if (PP_LIKELY(entry->key == key) || entry->key == 0)
            return entry;
    }
}

/* 0 if the key is absent. */
PP_INLINE uint64_t pp_map_get_number(const struct pp_map *map, uint64_t key)
{
    return PP_LIKELY(map->capacity) ? pp_map_probe(map, key)->value : 0;
}

/* A value of 0 removes the key. */
void pp_map_set_number(struct pp_map *map, uint64_t key, uint64_t value);
void pp_map_remove_range(struct pp_map *map, uint64_t start, uint64_t end);
void pp_map_clear(struct pp_map *map);

PP_INLINE void *pp_map_get(const struct pp_map *map, uint64_t key)
{
    return (void *)(uintptr_t)pp_map_get_number(map, key);
}

PP_INLINE void pp_map_set(struct pp_map *map, uint64_t key, void *value)
{
    pp_map_set_number(map, key, (uintptr_t)value);
}

/* For each index below the capacity: a value, or NULL. */
PP_INLINE void *pp_map_at(const struct pp_map *map, size_t index)
{
    return (void *)(uintptr_t)map->entries[index].value;
}

#endif
