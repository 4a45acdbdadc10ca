/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "hazards.h"

#include <pub_tool_vkiscnums.h>

#include "engine/track.h"
#include "format/warning.h"
#include "places.h"
#include "recorder/jobs/jobs.h"
#include "settings/settings.h"
#include "vgtool/core/images.h"
#include "vgtool/core/symbols.h"

enum { MOST_SIGHTINGS = 1 << 18 };

bool pp_watches_denormals;

/* What a node of a track stands for, which spares a walk of the stack. */
struct sighting {
    const struct pp_place *place; /* NULL if it is part of another hazard */
    struct pp_tally_of_place *tally;
    uint64_t last_iteration;
};

struct event {
    const struct pp_hazard_name *hazard;
    Addr address; /* of the instruction, or 0 for a call of the top frame's function */
};

/* The tallies that a job has been counted in. */
struct job_marks {
    uint64_t began;
    uint32_t size;
    uint8_t bits[];
};

static struct pp_map sightings;
static uint64_t sightings_generation;
static struct pp_map marks_by_slot;
static uint64_t event_count;

void pp_hazards_start(void)
{
    pp_watches_denormals = PP_CAN_WATCH_DENORMALS && pp_setting_flag(PP_SETTING_DENORMALS);
    if (!pp_watches_denormals && pp_setting_flag(PP_SETTING_DENORMALS))
        pp_warn(PP_WARNING_DETAIL_SETTING,
                "PEAKPROF_DENORMALS has no effect on " PP_GUEST_NAME ".");
    pp_session.description.abilities |=
        PP_SEES_SYSTEM_CALLS | PP_SEES_NAMED_CALLS | (pp_watches_denormals ? PP_SEES_DENORMALS : 0);
}

void pp_hazards_note_symbols(void)
{
    static bool is_done;
    if (PP_LIKELY(is_done) || !pp_session.process)
        return;
    is_done = true;
    /* Only a static program that was stripped has none. */
    if (pp_symbol_exists("*malloc*"))
        return;
    pp_session.description.abilities &= ~(uint32_t)PP_SEES_NAMED_CALLS;
    pp_session.process->abilities = pp_session.description.abilities;
}

void pp_hazards_forget_addresses(void)
{
    for (size_t i = 0; i < sightings.capacity; i++)
        pp_driver_free(pp_map_at(&sightings, i));
    pp_map_clear(&sightings);
}

void pp_hazards_forget(void)
{
    pp_hazards_forget_addresses();
    for (size_t i = 0; i < marks_by_slot.capacity; i++)
        pp_driver_free(pp_map_at(&marks_by_slot, i));
    pp_map_clear(&marks_by_slot);
    pp_places_forget();
}

static bool includes(const struct pp_hazard_name *outer, const struct pp_hazard_name *inner)
{
    if (outer->traits & PP_RUNS_TASKS)
        return inner->traits & PP_WAY_TO_WAIT;
    return !(outer->traits & PP_TRANSPARENT) || inner->traits & PP_TRANSPARENT;
}

static bool is_part_of_another(struct event event, uint32_t outermost)
{
    const struct pp_guest_thread *thread = &pp_running.guest;
    for (uint32_t depth = thread->depth - !event.address; depth > outermost; depth--) {
        if (thread->frames[depth].flags & PP_FRAME_BOUNDARY)
            break;
        const struct pp_hazard_name *outer = pp_hazard_of(thread->frames[depth].function);
        if (outer && includes(outer, event.hazard))
            return true;
    }
    return false;
}

static PP_NOINLINE struct sighting *add_sighting(uint64_t key, struct event event, uint32_t root,
                                                 const struct pp_iteration *iteration)
{
    const struct pp_guest_thread *thread = &pp_running.guest;
    if (sightings.used >= MOST_SIGHTINGS)
        pp_hazards_forget_addresses();
    struct sighting *sighting = PP_NEW(struct sighting, 1);
    pp_map_set(&sightings, key, sighting);
    if (is_part_of_another(event, root) ||
        (event.hazard->traits & PP_ONLY_FROM_UNNAMED &&
         VG_(get_fnname_raw)(VG_(current_DiEpoch)(), thread->top->resume - 1, &(const HChar *){0})))
        return sighting;
    pp_code frames[PP_MAX_FRAMES];
    uint32_t count = 0;
    if (event.address)
        frames[count++] = pp_code_at(event.address);
    else
        event.hazard = pp_hazard_as_called(event.hazard, thread->top->resume);
    uint32_t inner_frames = count;
    for (uint32_t depth = thread->depth;
         !(thread->frames[depth].flags & PP_FRAME_FIBER) && count < PP_MAX_FRAMES; depth--) {
        if (thread->frames[depth].resume)
            frames[count++] = pp_code_at(thread->frames[depth].resume - 1);
        inner_frames = depth > root ? count : inner_frames;
    }
    sighting->place = pp_place_of(event.hazard, frames, count);
    if (iteration)
        sighting->tally = pp_place_tally(sighting->place, iteration, inner_frames);
    return sighting;
}

PP_INLINE struct sighting *find_sighting(struct event event, const struct pp_track *track,
                                         const struct pp_iteration *iteration)
{
    const struct pp_guest_thread *thread = &pp_running.guest;
    uint64_t state =
        iteration ? 2 * (uint64_t)iteration->caller + (iteration->number < pp_settings.warmup) : 0;
    uint64_t key = pp_hash_step(
        (uintptr_t)track->cursor ^ state << 40,
        pp_hash_step((uintptr_t)event.hazard << 24 ^ event.address, thread->top->resume));
    /* Past a limit of the tree, or while it does not grow, the node says too little. */
    if (PP_UNLIKELY(track->cursor->frame != thread->depth || track->folded))
        for (uint32_t depth = 1; depth < thread->depth; depth++)
            key = pp_hash_step(key, thread->frames[depth].resume);
    struct sighting *sighting = pp_map_get(&sightings, key);
    return PP_LIKELY(sighting) ? sighting : add_sighting(key, event, track->root.frame, iteration);
}

static PP_NOINLINE bool is_new_to_job(const struct pp_tally_of_place *tally,
                                      const struct pp_job *job)
{
    struct job_marks *marks = pp_map_get(&marks_by_slot, job->slot);
    uint32_t at = tally->index / 8;
    uint32_t valid = marks && marks->began == job->began ? marks->size : 0;
    if (at >= valid) {
        uint32_t size = (at + 16) & ~15U;
        marks = pp_driver_resize(marks, sizeof(*marks) + size);
        VG_(memset)(marks->bits + valid, 0, size - valid);
        marks->began = job->began;
        marks->size = size;
        pp_map_set(&marks_by_slot, job->slot, marks);
    }
    bool is_new = !(marks->bits[at] >> tally->index % 8 & 1);
    marks->bits[at] |= (uint8_t)(1U << tally->index % 8);
    return is_new;
}

PP_INLINE void count_in(struct pp_tally_of_place *tally, const struct pp_iteration *iteration,
                        uint64_t *last_iteration, uint64_t count)
{
    struct pp_hazard_record *record = tally->record;
    if (PP_UNLIKELY(!record || tally->is_unplaced)) {
        pp_incident(record ? PP_HAZARD_UNPLACED : PP_NO_MEMORY, tally->region);
        if (!record)
            return;
    }
    if (PP_UNLIKELY(record->epoch != pp_session.epoch)) {
        record->count = record->iterations = 0;
        PP_PUBLISH(record->epoch, pp_session.epoch);
    }
    /* The iterations of a recursive region have it all, but it happened once. */
    record->count += tally->last_event != event_count ? count : 0;
    tally->last_event = event_count;
    uint64_t identity = iteration->began + 1;
    if (*last_iteration == identity || tally->last_iteration == identity)
        return;
    *last_iteration = tally->last_iteration = identity;
    if (PP_UNLIKELY(iteration->job) && !is_new_to_job(tally, iteration->job))
        return;
    if (!record->iterations++ || iteration->number < record->first_iteration)
        record->first_iteration = iteration->number;
}

static void add_count(struct pp_map *met, uint64_t place, uint64_t count)
{
    pp_map_set_number(met, place, pp_map_get_number(met, place) + count);
}

PP_INLINE void note(struct event event)
{
    if (PP_UNLIKELY(sightings_generation != pp_node_generation)) {
        sightings_generation = pp_node_generation;
        pp_hazards_forget_addresses();
    }
    event_count++;
    for (enum pp_opener opener = PP_BY_API; opener <= PP_BY_FUNCTION; opener++) {
        if (!pp_running.recorders[opener])
            continue;
        PP_FOR_EACH_OPEN (open, pp_running.recorders[opener]) {
            const struct pp_track *track = open->attachment;
            /* A function that is the region is no hazard of its own. */
            if (!track || (!event.address && track->root.frame == pp_running.guest.depth))
                continue;
            struct sighting *sighting = find_sighting(event, track, open);
            if (sighting->place)
                count_in(sighting->tally, open, &sighting->last_iteration, 1);
        }
    }
    if (PP_LIKELY(!pp_running.lent.track))
        return;
    const struct pp_place *place = find_sighting(event, pp_running.lent.track, NULL)->place;
    if (place)
        add_count(pp_running.lent.hazards, (uintptr_t)place, 1);
}

void pp_on_hazardous_call(const struct pp_hazard_name *hazard, UWord first_argument)
{
    if (first_argument || !(hazard->traits & PP_HARMLESS_WITH_NULL))
        note((struct event){hazard, 0});
}

static void note_instruction(const struct pp_hazard_name *hazard, Addr address)
{
    note((struct event){hazard, address});
}

void pp_on_hazardous_instruction(const struct pp_hazard_name *hazard, Addr address)
{
    if (pp_running.guest.growing_tracks)
        note_instruction(hazard, address);
}

void pp_hazards_before_syscall(UInt number, const UWord *arguments)
{
    const struct pp_guest_thread *thread = &pp_running.guest;
    Addr address = VG_(get_IP)(pp_running.tid) - 1;
    /* A spin-wait's yield is one, though its instructions do not count. */
    bool counts = thread->growing_tracks || (thread->freezes == 1 && pp_running.spin.wait);
    /* The core refuses clone3, and libc then starts the same thread with clone. */
    if (counts && number != __NR_rt_sigreturn && number != __NR_clone3 &&
        !pp_syscall_is_clock_read(number, arguments, address))
        note_instruction(pp_hazard_of_syscall(number), address);
}

void pp_hazards_add(const struct pp_map *met, const struct pp_iteration *iteration,
                    bool is_first_to_get_it)
{
    event_count += is_first_to_get_it;
    for (size_t i = 0; i < met->capacity; i++) {
        const struct pp_place *place = (const void *)(uintptr_t)met->entries[i].key;
        if (!met->entries[i].value)
            continue;
        struct pp_tally_of_place *tally = pp_place_tally(place, iteration, PP_MAX_FRAMES);
        count_in(tally, iteration, &(uint64_t){0}, met->entries[i].value);
    }
}

void pp_hazards_merge(struct pp_map *into, const struct pp_map *met)
{
    for (size_t i = 0; i < met->capacity; i++)
        if (met->entries[i].value)
            add_count(into, met->entries[i].key, met->entries[i].value);
}
