/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "shares.h"

#include "engine/region_tree.h"
#include "vgtool/hazards/hazards.h"

/* One iteration may start any number of threads. */
static void prune(struct pp_actor *leader)
{
    enum { MOST_ENDED = 2048 };
    unsigned ended = 0;
    for (struct pp_share **link = &leader->team; *link;) {
        struct pp_share *share = *link;
        if (share->worker || (share->bundle.pieces && ++ended <= MOST_ENDED)) {
            link = &share->next;
            continue;
        }
        if (share->bundle.pieces)
            leader->lost_since = PP_MAX(leader->lost_since, share->since);
        *link = share->next;
        pp_share_clear(share);
        pp_driver_free(share);
    }
}

struct pp_share *pp_share_new(struct pp_actor *leader, struct pp_actor *worker)
{
    static uint64_t last_id;
    prune(leader);
    struct pp_share *share = PP_NEW(struct pp_share, 1);
    *share = (struct pp_share){.next = leader->team,
                               .id = ++last_id,
                               .leader = pp_actor_tid(leader),
                               .worker = pp_actor_tid(worker),
                               .place = worker->place};
    return leader->team = worker->share = share;
}

struct pp_share *pp_share_find(const struct pp_actor *leader, uint64_t id)
{
    PP_FOR_EACH_SHARE(share, leader)
    if (share->id == id)
        return share;
    return NULL;
}

void pp_share_record(struct pp_share *share)
{
    static struct pp_tree tracks;
    struct pp_guest_thread *thread = &pp_running.guest;
    if (share->track)
        return;
    if (!share->bundle.pieces)
        share->since = pp_iteration_order;
    pp_counters_read(thread, share->start);
    share->track = pp_track_open(thread, &tracks, 0);
    pp_running.lent.track = share->track;
    pp_running.lent.hazards = &share->hazards;
    /* The calls that it is in, so that its paths are whole. */
    uint32_t end = thread->api_frame ? thread->api_frame : thread->depth + 1;
    for (uint32_t depth = 1; depth < end; depth++) {
        const struct pp_shadow_frame *frame = &thread->frames[depth];
        if (!(frame->flags & (PP_FRAME_BOUNDARY | PP_FRAME_STUB | PP_FRAME_RESOLVER)))
            pp_track_enter(share->track, frame->function, frame->resume, depth,
                           share->start[PP_PRIMARY]);
    }
}

void pp_share_gather(struct pp_share *share)
{
    static const struct pp_function workers = {.code = PP_CODE_WORKERS};
    if (!share->track)
        return;
    ThreadId running = pp_running.tid;
    pp_threads_switch(share->worker);
    uint64_t now[PP_COUNTERS];
    pp_counters_read(&pp_running.guest, now);
    pp_track_finish(share->track);
    share->track->root.function = &workers;
    if (now[pp_driver.instruction_counter] != share->start[pp_driver.instruction_counter])
        pp_bundle_add(&share->bundle, share->track);
    for (unsigned i = 0; i < PP_COUNTERS; i++)
        share->counts[i] += now[i] - share->start[i];
    pp_track_close(share->track);
    pp_running.lent.track = share->track = NULL;
    pp_threads_switch(running);
}

uint64_t pp_share_pending(const struct pp_share *share)
{
    unsigned counter = pp_driver.instruction_counter;
    uint64_t ran = share->track ? pp_actors[share->worker].ran : 0;
    return share->counts[counter] + ran - PP_MIN(ran, share->start[counter]);
}

static void add(const struct pp_share *share, struct pp_track *track, uint64_t *start)
{
    pp_track_graft(track, &share->bundle);
    for (unsigned i = 0; i < PP_COUNTERS; i++)
        start[i] -= share->counts[i];
}

void pp_share_add_to(const struct pp_share *share, ThreadId tid)
{
    const struct pp_tool_thread *thread = pp_tool_thread(tid);
    if (thread->pauses || !share->bundle.pieces)
        return;
    bool is_first = true;
    for (enum pp_opener opener = 0; opener < PP_OPENERS; opener++) {
        if (!thread->recorders[opener])
            continue;
        PP_FOR_EACH_OPEN (open, thread->recorders[opener]) {
            if (!open->attachment || open->began >= share->since ||
                (open->region == PP_VISIT && pp_share_is_in_jobs(share)))
                continue;
            add(share, open->attachment, open->start);
            pp_hazards_add(&share->hazards, open, is_first);
            is_first = false;
        }
    }
    /* That thread may be a worker too. */
    struct pp_share *above = pp_actors[tid].share;
    if (above && above->track && above->leader != share->leader) {
        add(share, above->track, above->start);
        pp_hazards_merge(&above->hazards, &share->hazards);
    }
}

void pp_share_clear(struct pp_share *share)
{
    pp_bundle_free(&share->bundle);
    pp_map_clear(&share->hazards);
    VG_(memset)(share->counts, 0, sizeof(share->counts));
    share->entered_job = share->may_have_answered = share->has_polled = false;
}

void pp_share_release(struct pp_share *share)
{
    if (!share->worker)
        return;
    pp_share_gather(share);
    struct pp_actor *worker = &pp_actors[share->worker];
    worker->share = NULL;
    worker->is_unsettled =
        !pp_actor_is_at_rest(worker) || worker->is_surely_woken || worker->state == PP_SPINS;
    share->worker = 0;
}

void pp_team_free(struct pp_actor *leader)
{
    while (leader->team) {
        struct pp_share *share = leader->team;
        leader->team = share->next;
        pp_share_release(share);
        pp_share_clear(share);
        pp_driver_free(share);
    }
}
