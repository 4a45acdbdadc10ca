/* SPDX-License-Identifier: MIT */
#include "overlap.h"

/* No helper that wraps a begin or an end has a frame this large. */
enum { OTHER_STACK = 8192 };

static bool is_scope(uintptr_t place)
{
    return place & PP_SCOPE;
}

static void doubt(struct pp_iteration *iteration)
{
    iteration->doubtful = true;
    PP_STORE(iteration->row->next_special, 0);
}

/* Its owner counts with plain stores, which are faster; a stale count does no harm here. */
__attribute__((no_sanitize("thread"))) static bool
is_open_elsewhere(const struct pp_recorder *recorder, const struct pp_row *row)
{
    return row != recorder->rows[row->region->index] &&
           PP_LOAD(row->record->head.begun) !=
               *(const volatile uint64_t *)&row->record->head.closed;
}

/* The end belongs to one that another thread has open, which must not take a later end for it. */
static void note_stray_end(const struct pp_recorder *recorder, const struct pp_region *region)
{
    struct pp_row *last = NULL;
    uint32_t count = 0;
    for (struct pp_row *row = PP_ACQUIRE(region->rows); row; row = row->next_of_region) {
        if (!is_open_elsewhere(recorder, row))
            continue;
        PP_STORE(row->first_trusted, PP_LOAD(row->record->head.begun));
        PP_STORE(row->next_special, 0);
        last = row;
        count++;
    }
    if (count == 1)
        __atomic_fetch_add(&last->ended_elsewhere, 1, __ATOMIC_RELAXED);
    if (count)
        pp_incident(PP_ENDED_ELSEWHERE, region);
}

static bool is_suspect(const struct pp_iteration *iteration)
{
    return !is_scope(iteration->place) &&
           iteration->number < PP_LOAD(iteration->row->first_trusted);
}

static uintptr_t distance(uintptr_t a, uintptr_t b)
{
    return a > b ? a - b : b - a;
}

/* In a recursion each begins deeper in the stack than the last, and a function that begins several
 * ends them at its own depth. */
static bool may_mean_another(const struct pp_iteration *top, uintptr_t place, bool follows_fibers)
{
    uint64_t suspects = 0;
    uintptr_t from_top = place ? distance(place, top->place) : 0;
    for (const struct pp_iteration *open = top->outer; open->outer; open = open->outer) {
        if (open->region != top->region || is_scope(open->place))
            continue;
        if (is_suspect(open) && ++suspects <= PP_LOAD(top->row->ended_elsewhere))
            continue;
        if (open->doubtful || (from_top && top->place >= open->place) ||
            (!follows_fibers && from_top > OTHER_STACK &&
             distance(place, open->place) < from_top / 4))
            return true;
    }
    return false;
}

/* The innermost; NULL too if the end is that of one which was dropped. */
static struct pp_iteration *find(struct pp_recorder *recorder, uint32_t region, uintptr_t scope,
                                 bool *was_dropped)
{
    for (struct pp_iteration *open = recorder->top; open; open = open->outer) {
        if ((*was_dropped = pp_iteration_has_dropped(open, region)))
            return NULL;
        if (open->region == region && (!scope || !is_scope(open->place) || open->place == scope))
            return open;
    }
    return NULL;
}

/* A scope that is still open inside one that ends was suspended, so each holds the other's work. */
static bool doubt_scopes_inside(struct pp_recorder *recorder, const struct pp_iteration *ending)
{
    bool found = false;
    for (struct pp_iteration *open = recorder->top; open != ending; open = open->outer) {
        if (open->region != PP_VISIT && is_scope(open->place)) {
            doubt(open);
            found = true;
        }
    }
    return found;
}

struct pp_iteration *pp_recorder_match_at(struct pp_recorder *recorder, uint32_t region,
                                          uintptr_t place, bool follows_fibers)
{
    bool was_dropped = false;
    struct pp_iteration *found = find(recorder, region, is_scope(place) ? place : 0, &was_dropped);
    if (was_dropped || !pp_region_at(region))
        return pp_recorder_match(recorder, region);
    if (!found) {
        pp_incident(PP_END_WITHOUT_BEGIN, pp_region_at(region));
        note_stray_end(recorder, pp_region_at(region));
        return NULL;
    }
    if (is_scope(found->place) && found->place == place) {
        found->doubtful |= doubt_scopes_inside(recorder, found);
    } else if (!is_scope(place | found->place) && may_mean_another(found, place, follows_fibers)) {
        PP_FOR_EACH_OPEN (open, recorder)
            if (open->region == region && !is_scope(open->place))
                doubt(open);
    }
    if (!found->doubtful && !is_suspect(found))
        return pp_recorder_match(recorder, region);
    pp_recorder_lift(recorder, found);
    pp_recorder_drop(recorder, found->doubtful ? PP_OVERLAP : PP_ENDED_ELSEWHERE);
    return NULL;
}
