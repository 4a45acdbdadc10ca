/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "team.h"

#include "shares.h"
#include "turns.h"

/* A latch or a semaphore of C++ tries 16 times, and then sleeps in a way that shows more. */
enum { BEFORE_SLEEP = 32 };

struct pp_waker pp_waker_of(const struct pp_actor *actor)
{
    ThreadId leader = actor->is_inside && !actor->settles ? pp_actor_tid(actor)
                      : actor->share                      ? actor->share->leader
                                                          : 0;
    return (struct pp_waker){pp_actor_tid(actor),
                             leader,
                             pp_actors[leader].era,
                             actor->share ? actor->share->id : 0,
                             actor->ran - actor->ran_at_rest[1],
                             actor->is_in_job || actor->ran_at_job > actor->ran_at_rest[1]};
}

static bool leads(const struct pp_actor *leader, const struct pp_actor *actor)
{
    while (actor != leader && actor->share)
        actor = &pp_actors[actor->share->leader];
    return actor == leader;
}

void pp_team_enlist(struct pp_actor *worker, const struct pp_waker *waker)
{
    struct pp_actor *leader = &pp_actors[waker->leader];
    ThreadId woken_for = waker->leader ? waker->leader : pp_actors[waker->tid].woken_for;
    worker->woken_for = woken_for == pp_actor_tid(worker) ? 0 : woken_for;
    worker->ran_at_waking = worker->ran;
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

static void doubt_for_polling(struct pp_actor *actor)
{
    add_doubt(&pp_running, actor->poll.doubt, false);
    actor->poll.doubt = 0;
}

void pp_team_rest(enum pp_actor_state state)
{
    struct pp_actor *actor = pp_running_actor();
    actor->state = state;
    if (actor->share)
        actor->share->may_have_answered = true;
    actor->gives_way = actor->runs_freely = actor->is_unsettled = false;
    /* Those few looks were all in vain, and the futex will show who ends the wait. */
    if (state == PP_WAITS && actor->pauses.count && actor->pauses.count <= BEFORE_SLEEP &&
        actor->ran - actor->pauses.ran <= PP_LONGEST_LOOK)
        actor->poll.doubt = 0;
    doubt_for_polling(actor);
    pp_team_forget_pauses();
    if (actor->ran == actor->ran_at_rest[0])
        return;
    actor->ran_at_rest[1] = actor->ran_at_rest[0];
    actor->ran_at_rest[0] = actor->ran;
    actor->place = pp_stack_digest();
    if (actor->cut_in && !actor->share && actor->ran - actor->cut_at > PP_TRIVIAL_WORK)
        pp_incident(PP_UNCLEAR_WORKER, actor->cut_in);
    actor->cut_in = NULL;
}

static bool is_done(const struct pp_share *share)
{
    const struct pp_actor *worker = &pp_actors[share->worker];
    return !share->worker || worker->ran == worker->ran_at_rest[0];
}

void pp_team_doubt_busy_wait(void)
{
    pp_running_doubt(PP_POLLED);
    if (pp_running_actor()->share)
        pp_running_actor()->share->has_polled = true;
}

/* With the work that led to it. */
static void accept(const struct pp_actor *leader, struct pp_share *share)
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
static void note_blind_cut(struct pp_actor *worker)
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
    struct pp_actor *actor = pp_running_actor();
    struct pp_share *share = pp_share_find(actor, waker->share);
    if (!share) {
        if (actor->is_inside && waker->work > PP_TRIVIAL_WORK)
            doubt_unless_paused(&pp_running, pp_iteration_order, waker->entered_job);
        if (!actor->is_surely_woken)
            pp_team_enlist(actor, waker);
        return;
    }
    if (actor->state == PP_SPINS && !is_done(share))
        note_blind_cut(&pp_actors[share->worker]);
    accept(actor, share);
    share->turn = pp_turn_last();
    actor->last_answer = share->id;
    /* Of a pool, often only the last to finish says so. */
    PP_FOR_EACH_SHARE(other, actor)
    if (other->place == share->place && is_done(other))
        accept(actor, other);
}

void pp_team_poll(Addr sp)
{
    struct pp_actor *actor = pp_running_actor();
    uint64_t others_ran = pp_actors_ran - actor->ran;
    bool follows = actor->ran - actor->poll.ran <= PP_LONGEST_LOOK;
    if (!follows)
        doubt_for_polling(actor);
    if (actor->poll.sp != sp || !follows)
        actor->poll.others_ran = others_ran;
    else if (actor->is_inside && !pp_running.pauses &&
             others_ran - actor->poll.others_ran > PP_TRIVIAL_WORK)
        actor->poll.doubt = pp_iteration_order;
    actor->poll.sp = sp;
    actor->poll.ran = actor->ran;
}

bool pp_team_has_tried_enough(void)
{
    return ++pp_running_actor()->pauses.count > BEFORE_SLEEP;
}

void pp_team_pause(Addr sp)
{
    enum { LOOP = 3 };
    struct pp_actor *actor = pp_running_actor();
    pp_team_doubt_polled_work();
    bool follows = actor->ran - actor->pauses.ran <= PP_LONGEST_LOOK;
    actor->pauses.in_a_row = follows ? actor->pauses.in_a_row + 1 : 1;
    actor->pauses.is_polling |= actor->pauses.in_a_row >= LOOP;
    actor->pauses.ran = actor->ran;
    actor->gives_way |= pp_team_has_tried_enough();
    pp_team_poll(sp);
}

void pp_team_forget_pauses(void)
{
    struct pp_actor *actor = pp_running_actor();
    VG_(memset)(&actor->pauses, 0, sizeof(actor->pauses));
}

/* The store that handed the work over was not seen, and may have been any iteration's. */
void pp_team_doubt_polled_work(void)
{
    const struct pp_actor *actor = pp_running_actor();
    if (!actor->pauses.is_polling || actor->share || actor->is_inside ||
        actor->ran - actor->pauses.ran <= PP_TRIVIAL_WORK)
        return;
    PP_FOR_EACH_ACTOR(other)
    if (other->is_inside)
        doubt_unless_paused(pp_tool_thread(pp_actor_tid(other)), pp_iteration_order, false);
}

void pp_team_join(Addr thread_pointer)
{
    const struct pp_actor *actor = pp_running_actor();
    PP_FOR_EACH_SHARE(share, actor)
    {
        if (share->thread_pointer - thread_pointer > PP_THREAD_POINTER_REACH)
            continue;
        if (share->worker) {
            share->turn = 0;
        } else {
            /* A later thread may get the same address. */
            share->thread_pointer = 0;
            accept(actor, share);
        }
        return;
    }
}

void pp_team_doubt_pending(void)
{
    struct pp_actor *actor = pp_running_actor();
    doubt_for_polling(actor);
    doubt_unless_paused(&pp_running, actor->lost_since, false);
    /* One that has only computed has not been waited for, unless the leader only looked. */
    PP_FOR_EACH_SHARE(share, actor)
    if (pp_share_pending(share) > PP_TRIVIAL_WORK && (share->may_have_answered || actor->gives_way))
        doubt_unless_paused(&pp_running, share->since, pp_share_is_in_jobs(share));
    /* An iteration is doubted once. */
    PP_FOR_EACH_SHARE(share, actor)
    if (pp_running.doubted_at[PP_UNCLEAR_WORKER] > pp_actors[share->worker].cut_began)
        pp_actors[share->worker].cut_in = NULL;
}
