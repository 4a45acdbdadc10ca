/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "team.h"

#include "shares.h"
#include "turns.h"

enum { LONGEST_LOOK = 500 }; /* in instructions */
/* A latch or a semaphore of C++ tries 16 times, and then sleeps in a way that shows more. */
enum { BEFORE_SLEEP = 32 };

struct pp_waker pp_waker_of(const struct pp_peer *peer)
{
    ThreadId leader = peer->is_inside && !peer->settles ? pp_peer_tid(peer)
                      : peer->share                     ? peer->share->leader
                                                        : 0;
    return (struct pp_waker){pp_peer_tid(peer),
                             leader,
                             pp_peers[leader].era,
                             peer->share ? peer->share->id : 0,
                             peer->ran - peer->ran_at_rest[1],
                             peer->is_in_job || peer->ran_at_job > peer->ran_at_rest[1]};
}

static bool leads(const struct pp_peer *leader, const struct pp_peer *peer)
{
    while (peer != leader && peer->share)
        peer = &pp_peers[peer->share->leader];
    return peer == leader;
}

void pp_team_enlist(struct pp_peer *worker, const struct pp_waker *waker)
{
    struct pp_peer *leader = &pp_peers[waker->leader];
    if (!waker->leader || leads(worker, leader))
        return;
    if (leader->era != waker->era) {
        worker->is_unsettled = true;
        return;
    }
    if (worker->share && worker->share->leader != waker->leader)
        pp_share_release(worker->share);
    struct pp_share *share = worker->share ? worker->share : pp_share_new(leader, worker);
    share->fed_by = waker->share;
    share->turn = pp_turn_last();
}

/* Of the thread's iterations that began before `order`. */
static void add_doubt(struct pp_tool_thread *thread, uint64_t order, bool spares_jobs)
{
    uint64_t *at =
        spares_jobs ? &thread->plain_ones_doubted_at : &thread->doubted_at[PP_UNCLEAR_WORKER];
    *at = PP_MAX(*at, order);
    thread->last_doubt = PP_MAX(thread->last_doubt, order);
}

static void doubt_unless_paused(struct pp_tool_thread *thread, uint64_t order, bool spares_jobs)
{
    if (!thread->pauses)
        add_doubt(thread, order, spares_jobs);
}

static void doubt_for_polling(struct pp_peer *peer)
{
    add_doubt(&pp_running, peer->poll.doubt, false);
    peer->poll.doubt = 0;
}

void pp_team_rest(enum pp_peer_state state)
{
    struct pp_peer *peer = pp_running_peer();
    peer->state = state;
    if (peer->share)
        peer->share->may_have_answered = true;
    peer->gives_way = peer->runs_freely = peer->is_unsettled = false;
    /* Those few looks were all in vain, and the futex will show who ends the wait. */
    if (state == PP_WAITS && peer->pauses.count && peer->pauses.count <= BEFORE_SLEEP &&
        peer->ran - peer->pauses.ran <= LONGEST_LOOK)
        peer->poll.doubt = 0;
    doubt_for_polling(peer);
    pp_team_forget_pauses();
    if (peer->ran == peer->ran_at_rest[0])
        return;
    peer->ran_at_rest[1] = peer->ran_at_rest[0];
    peer->ran_at_rest[0] = peer->ran;
    peer->place = pp_stack_digest();
    if (peer->cut_in && !peer->share && peer->ran - peer->cut_at > PP_TRIVIAL_WORK)
        pp_incident(PP_UNCLEAR_WORKER, peer->cut_in);
    peer->cut_in = NULL;
}

static bool is_done(const struct pp_share *share)
{
    const struct pp_peer *worker = &pp_peers[share->worker];
    return !share->worker || worker->ran == worker->ran_at_rest[0];
}

void pp_team_doubt_busy_wait(void)
{
    pp_running.last_doubt = pp_running.doubted_at[PP_POLLED] = pp_iteration_order;
    if (pp_running_peer()->share)
        pp_running_peer()->share->has_polled = true;
}

/* With the work that led to it. */
static void accept(const struct pp_peer *leader, struct pp_share *share)
{
    while (share) {
        pp_share_gather(share);
        pp_share_add_to(share, share->leader);
        if (share->has_polled && !pp_running.pauses)
            pp_team_doubt_busy_wait();
        pp_share_clear(share);
        uint64_t fed_by = share->fed_by;
        share->fed_by = 0;
        share = pp_share_find(leader, fed_by);
    }
}

/* A store that ends a spin-wait is noticed only later, so what followed it is counted too. */
static void note_blind_cut(struct pp_peer *worker)
{
    for (enum pp_opener opener = 0; opener < PP_OPENERS; opener++)
        if (pp_running.recorders[opener] && pp_running.recorders[opener]->top->row) {
            worker->cut_in = pp_running.recorders[opener]->top->row->region;
            worker->cut_began = pp_running.recorders[opener]->top->began;
        }
    worker->cut_at = worker->ran;
}

void pp_team_woken(const struct pp_waker *waker)
{
    struct pp_peer *peer = pp_running_peer();
    struct pp_share *share = pp_share_find(peer, waker->share);
    if (!share) {
        if (peer->is_inside && waker->work > PP_TRIVIAL_WORK)
            doubt_unless_paused(&pp_running, pp_iteration_order, waker->entered_job);
        if (!peer->is_surely_woken)
            pp_team_enlist(peer, waker);
        return;
    }
    if (peer->state == PP_SPINS && !is_done(share))
        note_blind_cut(&pp_peers[share->worker]);
    accept(peer, share);
    share->turn = pp_turn_last();
    peer->last_answer = share->id;
    /* Of a pool, often only the last to finish says so. */
    PP_FOR_EACH_SHARE(other, peer)
    if (other->place == share->place && is_done(other))
        accept(peer, other);
}

void pp_team_poll(Addr sp)
{
    struct pp_peer *peer = pp_running_peer();
    uint64_t others_ran = pp_peers_ran - peer->ran;
    bool follows = peer->ran - peer->poll.ran <= LONGEST_LOOK;
    if (!follows)
        doubt_for_polling(peer);
    if (peer->poll.sp != sp || !follows)
        peer->poll.others_ran = others_ran;
    else if (peer->is_inside && !pp_running.pauses &&
             others_ran - peer->poll.others_ran > PP_TRIVIAL_WORK)
        peer->poll.doubt = pp_iteration_order;
    peer->poll.sp = sp;
    peer->poll.ran = peer->ran;
}

bool pp_team_has_tried_enough(void)
{
    return ++pp_running_peer()->pauses.count > BEFORE_SLEEP;
}

void pp_team_pause(Addr sp)
{
    enum { LOOP = 3 };
    struct pp_peer *peer = pp_running_peer();
    pp_team_doubt_polled_work();
    bool follows = peer->ran - peer->pauses.ran <= LONGEST_LOOK;
    peer->pauses.in_a_row = follows ? peer->pauses.in_a_row + 1 : 1;
    peer->pauses.is_polling |= peer->pauses.in_a_row >= LOOP;
    peer->pauses.ran = peer->ran;
    peer->gives_way |= pp_team_has_tried_enough();
    pp_team_poll(sp);
}

void pp_team_forget_pauses(void)
{
    struct pp_peer *peer = pp_running_peer();
    VG_(memset)(&peer->pauses, 0, sizeof(peer->pauses));
}

/* The store that handed the work over was not seen, and may have been any iteration's. */
void pp_team_doubt_polled_work(void)
{
    const struct pp_peer *peer = pp_running_peer();
    if (!peer->pauses.is_polling || peer->share || peer->is_inside ||
        peer->ran - peer->pauses.ran <= PP_TRIVIAL_WORK)
        return;
    PP_FOR_EACH_PEER(other)
    if (other->is_inside)
        doubt_unless_paused(pp_tool_thread(pp_peer_tid(other)), pp_iteration_order, false);
}

void pp_team_join(Addr thread_pointer)
{
    const struct pp_peer *peer = pp_running_peer();
    PP_FOR_EACH_SHARE(share, peer)
    {
        if (share->thread_pointer - thread_pointer > PP_THREAD_POINTER_REACH)
            continue;
        if (share->worker) {
            share->turn = 0;
        } else {
            /* A later thread may get the same address. */
            share->thread_pointer = 0;
            accept(peer, share);
        }
        return;
    }
}

void pp_team_doubt_pending(void)
{
    struct pp_peer *peer = pp_running_peer();
    doubt_for_polling(peer);
    doubt_unless_paused(&pp_running, peer->lost_since, false);
    /* One that has only computed has not been waited for, unless the leader only looked. */
    PP_FOR_EACH_SHARE(share, peer)
    if (pp_share_pending(share) > PP_TRIVIAL_WORK && (share->may_have_answered || peer->gives_way))
        doubt_unless_paused(&pp_running, share->since, pp_share_is_in_jobs(share));
    /* An iteration is doubted once. */
    PP_FOR_EACH_SHARE(share, peer)
    if (pp_running.doubted_at[PP_UNCLEAR_WORKER] > pp_peers[share->worker].cut_began)
        pp_peers[share->worker].cut_in = NULL;
}
