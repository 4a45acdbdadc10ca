/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "places.h"

#include "engine/map.h"
#include "recorder/capture/store.h"
#include "settings/settings.h"

enum { MOST_PLACES = 65536, MOST_OF_A_KIND = 4096 };

static struct pp_map places;  /* by a digest */
static struct pp_map tallies; /* by a digest of the place, the region and the warm-up */
static struct pp_map counts;  /* of records, by region and kind */
static uint32_t record_count;

/* A flood of allocations must leave room for a system call. */
static size_t room_for(const struct pp_hazard_name *hazard)
{
    return (hazard->kind == PP_HAZARD_SYSCALL ? 2 : 1) * (size_t)MOST_PLACES;
}

const struct pp_place *pp_place_of(const struct pp_hazard_name *hazard, const pp_code *frames,
                                   uint32_t count)
{
    uint64_t digest = pp_hash_step(1, (uintptr_t)hazard);
    for (uint32_t i = 0; i < count; i++)
        digest = pp_hash_step(digest, frames[i]);
    struct pp_place *place = pp_map_get(&places, digest);
    if (place)
        return place;
    if (count && places.used >= room_for(hazard))
        return pp_place_of(hazard, NULL, 0);
    place = pp_driver_allocate(1, sizeof(*place) + count * sizeof(*frames));
    *place = (struct pp_place){hazard, count};
    VG_(memcpy)(place->frames, frames, count * sizeof(*frames));
    pp_map_set(&places, digest, place);
    return place;
}

static struct pp_hazard_record *new_record(const struct pp_place *place,
                                           const struct pp_region *region, bool is_warmup,
                                           uint32_t inner_frames)
{
    struct pp_span name = pp_span_of(place->hazard->name);
    struct pp_hazard_record layout = {.epoch = pp_session.epoch,
                                      .region = region->record->section.id,
                                      .kind = (uint16_t)place->hazard->kind,
                                      .is_warmup = is_warmup,
                                      .inner_frames = PP_MIN(inner_frames, place->frame_count)};
    size_t size = sizeof(layout);
    layout.name = pp_array_append(&size, 1, name.length);
    layout.frames = pp_array_append(&size, sizeof(pp_code), place->frame_count);
    struct pp_hazard_record *record = PP_STORE_ADD(layout, size);
    if (!record)
        return NULL;
    VG_(memcpy)(PP_ITEMS(record, name), name.start, name.length);
    VG_(memcpy)(PP_ITEMS(record, frames), place->frames, place->frame_count * sizeof(pp_code));
    pp_store_publish(&record->section, PP_SECTION_HAZARD);
    return record;
}

struct pp_tally_of_place *pp_place_tally(const struct pp_place *place,
                                         const struct pp_iteration *iteration,
                                         uint32_t inner_frames)
{
    const struct pp_region *region = iteration->row->region;
    bool is_warmup = iteration->number < pp_settings.warmup;
    uint64_t owner = pp_hash_step(1, 2 * (uint64_t)region->index + is_warmup);
    uint64_t digest = pp_hash_step(owner, (uintptr_t)place);
    struct pp_tally_of_place *tally = pp_map_get(&tallies, digest);
    if (tally)
        return tally;
    uint64_t of_kind = pp_hash_step(owner, place->hazard->kind);
    uint64_t count = pp_map_get_number(&counts, of_kind);
    bool is_full = record_count >= room_for(place->hazard);
    if (place->frame_count && (count >= MOST_OF_A_KIND || is_full))
        return pp_place_tally(pp_place_of(place->hazard, NULL, 0), iteration, 0);
    pp_map_set_number(&counts, of_kind, count + 1);
    tally = PP_NEW(struct pp_tally_of_place, 1);
    *tally =
        (struct pp_tally_of_place){.record = new_record(place, region, is_warmup, inner_frames),
                                   .region = region,
                                   .index = record_count++,
                                   .is_unplaced = !place->frame_count};
    pp_map_set(&tallies, digest, tally);
    return tally;
}

void pp_places_forget(void)
{
    for (size_t i = 0; i < tallies.capacity; i++)
        pp_driver_free(pp_map_at(&tallies, i));
    pp_map_clear(&tallies);
    pp_map_clear(&counts);
    record_count = 0;
}
