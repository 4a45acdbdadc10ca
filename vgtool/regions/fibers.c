/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "fibers.h"

#include "engine/shadow_stack.h"
#include "engine/track.h"

/* Each holds a whole track. Jobs are the way to have more. */
enum { MOST_SUSPENDED = 2048 };

struct pp_suspended {
    struct pp_suspended *next; /* further in */
    struct pp_iteration *iteration;
    uint32_t boundary; /* its own fiber's, or that of the one which covers it */
    uint64_t process;
    uint32_t tag_size;
    uint8_t tags[];
};

static unsigned suspended_count;
/* They stand in for the suspended ones among a recorder's unused objects. Linked by `inner`. */
static struct pp_iteration *spare_objects;

static uint32_t frame_of(const struct pp_iteration *iteration)
{
    return ((const struct pp_track *)iteration->attachment)->root.frame;
}

static bool follows_fiber(const struct pp_iteration *iteration)
{
    return iteration->attachment && iteration->region != PP_VISIT;
}

static void suspend(struct pp_iteration *iteration, uint32_t boundary, uint32_t last_frame,
                    struct pp_suspended **list)
{
    struct pp_recorder *recorder = pp_running.recorders[PP_BY_API];
    pp_recorder_lift(recorder, iteration);
    if (suspended_count == MOST_SUSPENDED) {
        pp_recorder_drop(recorder, PP_OVERLAP);
        return;
    }
    uint64_t now[PP_COUNTERS];
    pp_counters_read(&pp_running.guest, now);
    for (unsigned i = 0; i < PP_COUNTERS; i++)
        iteration->start[i] -= now[i];
    pp_track_suspend(iteration->attachment, last_frame);
    uint32_t size = recorder->tags.used - iteration->tag_scope;
    struct pp_suspended *suspended = pp_driver_resize(NULL, sizeof(*suspended) + size);
    *suspended =
        (struct pp_suspended){*list, iteration, boundary, pp_session.description.process_id, size};
    VG_(memcpy)(suspended->tags, recorder->tags.bytes + iteration->tag_scope, size);
    *list = suspended;
    suspended_count++;
    struct pp_iteration *spare = spare_objects ? spare_objects : PP_NEW(struct pp_iteration, 1);
    spare_objects = spare->inner;
    pp_recorder_swap_top(recorder, spare);
    pp_running.has_lent_objects = true;
}

static void resume(struct pp_suspended *suspended, int32_t shift)
{
    struct pp_iteration *iteration = suspended->iteration;
    struct pp_recorder *recorder = pp_running_recorder(PP_BY_API);
    suspended_count--;
    /* In the child of a fork it is the parent's. */
    if (suspended->process != pp_session.description.process_id || !pp_session.process) {
        recorder->top->dropped++;
        recorder->top->dropped_regions |= pp_region_filter_bit(iteration->region);
    } else if (pp_recorder_prepare(recorder, iteration->region)) {
        struct pp_iteration *spare = pp_recorder_swap_in(recorder, iteration);
        spare->inner = spare_objects;
        spare_objects = spare;
        pp_running.has_lent_objects = true;
        struct pp_tags *tags = &recorder->tags;
        tags->used += pp_tags_merge(tags->bytes + tags->used, 0, sizeof(tags->bytes) - tags->used,
                                    suspended->tags, suspended->tag_size, PP_OPEN_TAG_DROPPED,
                                    iteration->row->region);
        uint64_t now[PP_COUNTERS];
        pp_counters_read(&pp_running.guest, now);
        for (unsigned i = 0; i < PP_COUNTERS; i++)
            iteration->start[i] += now[i];
        pp_track_resume(iteration->attachment, &pp_running.guest, shift);
    }
    pp_driver_free(suspended);
}

/* Those that were begun in the frames from `first` to `last`. */
static void suspend_between(uint32_t first, uint32_t last, uint32_t boundary, uint32_t last_frame,
                            struct pp_suspended **list)
{
    const struct pp_recorder *recorder = pp_running.recorders[PP_BY_API];
    for (struct pp_iteration *open = recorder ? recorder->top : NULL, *next; open && open->outer;
         open = next) {
        next = open->outer;
        if (follows_fiber(open) && frame_of(open) >= first && frame_of(open) <= last)
            suspend(open, boundary, last_frame, list);
    }
}

void *pp_fiber_suspend_iterations(uint32_t boundary)
{
    struct pp_suspended *list = NULL;
    suspend_between(boundary, UINT32_MAX, boundary, pp_running.guest.depth, &list);
    return list;
}

static uint32_t boundary_below(uint32_t depth)
{
    while (depth && !(pp_running.guest.frames[depth].flags & PP_FRAME_FIBER))
        depth--;
    return depth;
}

/* A fiber lies on top of the one that switched to it, and its work counts there, as a generator's
 * should. But two that have one function or one region are peers. */
static void cover_peers(uint32_t boundary, uint32_t region)
{
    const struct pp_shadow_frame *frames = pp_running.guest.frames;
    const struct pp_recorder *recorder = pp_running.recorders[PP_BY_API];
    for (struct pp_iteration *open = recorder ? recorder->top : NULL; open && open->outer;) {
        uint32_t own = follows_fiber(open) ? boundary_below(frame_of(open)) : boundary;
        bool is_twin = own && own < boundary && boundary < pp_running.guest.depth &&
                       frames[own + 1].function == frames[boundary + 1].function;
        if (own >= boundary || !(is_twin || open->region == region)) {
            open = open->outer;
            continue;
        }
        /* What a thread's own stack has open around that is a scheduler's, and goes on. */
        suspend_between(own ? own : frame_of(open), own ? frame_of(open) : boundary - 1, boundary,
                        boundary - 1, &pp_running.covered);
        open = recorder->top;
    }
}

void pp_fiber_cover_iterations(uint32_t region)
{
    uint32_t boundary = pp_running.is_in_fiber ? boundary_below(pp_running.guest.depth) : 0;
    if (boundary)
        cover_peers(boundary, region);
}

void pp_fiber_resume_iterations(uint32_t boundary, void *parked)
{
    pp_running.is_in_fiber = true;
    cover_peers(boundary, PP_NO_REGION);
    for (const struct pp_suspended *each = parked; each; each = each->next)
        cover_peers(boundary, each->iteration->region);
    for (struct pp_suspended *each = parked, *next; each; each = next) {
        next = each->next;
        resume(each, (int32_t)(boundary - each->boundary));
    }
}

void pp_fiber_uncover_iterations(uint32_t boundary)
{
    while (pp_running.covered && pp_running.covered->boundary >= boundary) {
        struct pp_suspended *first = pp_running.covered;
        pp_running.covered = first->next;
        resume(first, 0);
    }
}

/* Their rows still have them as open, which the report says. */
void pp_fiber_lose_iterations(void *parked)
{
    for (struct pp_suspended *each = parked, *next; each; each = next) {
        next = each->next;
        pp_track_close(each->iteration->attachment);
        suspended_count--;
        pp_driver_free(each);
    }
}
