/* SPDX-License-Identifier: MIT */
#include "map.h"

#include "driver.h"

static void rebuild(struct pp_map *map)
{
    struct pp_map old = *map;
    size_t live = 0;
    for (size_t i = 0; i < old.capacity; i++)
        live += old.entries[i].value != 0;
    *map = (struct pp_map){.capacity = 64, .used = live};
    while (map->capacity < 4 * live)
        map->capacity *= 2;
    map->entries = PP_NEW(struct pp_map_entry, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].value)
            *pp_map_probe(map, old.entries[i].key) = old.entries[i];
    pp_map_clear(&old);
}

void pp_map_set_number(struct pp_map *map, uint64_t key, uint64_t value)
{
    if (key == 0)
        return;
    if (2 * map->used >= map->capacity)
        rebuild(map);
    struct pp_map_entry *entry = pp_map_probe(map, key);
    map->used += entry->key == 0;
    *entry = (struct pp_map_entry){key, value};
}

void pp_map_remove_range(struct pp_map *map, uint64_t start, uint64_t end)
{
    for (size_t i = 0; i < map->capacity; i++)
        if (map->entries[i].key >= start && map->entries[i].key < end)
            map->entries[i].value = 0;
}

void pp_map_clear(struct pp_map *map)
{
    pp_driver_free(map->entries);
    *map = (struct pp_map){0};
}
