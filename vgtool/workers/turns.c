/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "turns.h"

#include <pub_tool_vkiscnums.h>

#include "base/host.h"

/* A thread that has run for so many instructions may be waiting in a way that we do not see. */
enum { PATIENCE = 50 * 1000 * 1000 };
/* So may one that has not run for this many naps, or for one if we only guess that it can. */
enum { NAP_NS = 20 * 1000 * 1000, LONG_NAP_NS = 5 * NAP_NS, NAPS = 5 };

/* Beyond these, keeping the order would take longer than the program does. */
enum { MOST_HELD = 128, MOST_SETTLING = 64 };

static unsigned held_count;

uint64_t pp_turn_last(void)
{
    static uint64_t last;
    return ++last;
}

static bool will_run(const struct pp_actor *actor)
{
    return actor->state == PP_RUNS || actor->state == PP_SPINS || actor->is_surely_woken;
}

static bool can_run(const struct pp_actor *actor)
{
    return actor->state == PP_RUNS || actor->state == PP_CALLS || actor->is_surely_woken;
}

static struct pp_actor *unsettled_beside(const struct pp_actor *actor)
{
    PP_FOR_EACH_ACTOR(other)
    if (other != actor && other->is_unsettled && !other->share &&
        (can_run(other) || other->state == PP_SPINS))
        return other;
    return NULL;
}

/* Threads come to rest in one order, which is then the order in which they wake. */
static struct pp_actor *settles_before(const struct pp_actor *actor)
{
    for (struct pp_actor *other = pp_actors + 1; other < actor; other++)
        if (other->is_unsettled && !other->share && can_run(other))
            return other;
    return NULL;
}

static bool goes_before_its_team(const struct pp_actor *leader)
{
    if (leader->state == PP_SPINS) {
        PP_FOR_EACH_SHARE(share, leader)
        if (share->worker && pp_actors[share->worker].last_ran > leader->last_look)
            return true;
        return false;
    }
    return (can_run(leader) && !leader->gives_way) ||
           (leader->state == PP_READS && leader->waker.share);
}

/* A worker often wakes its leader with a lock in hand. */
static uint64_t turn_of(const struct pp_share *share, const struct pp_actor *leader)
{
    return leader->state == PP_LOCKS && leader->last_answer == share->id ? 0 : share->turn;
}

/* Looks in vain would use up those of a spin-wait that gives up in time. */
static struct pp_actor *worth_waiting_for(const struct pp_actor *spinner)
{
    if (spinner->state != PP_SPINS || spinner->last_look != pp_actors_ran)
        return NULL;
    const struct pp_actor *leader = spinner->share ? &pp_actors[spinner->share->leader] : spinner;
    PP_FOR_EACH_SHARE(share, leader)
    if (can_run(&pp_actors[share->worker]))
        return &pp_actors[share->worker];
    return NULL;
}

/* The thread that it must wait for, itself if that is unknown, or NULL. */
static struct pp_actor *holder_of(struct pp_actor *actor)
{
    if (actor->awaited > 0)
        return actor;
    bool are_few = pp_last_actor <= MOST_SETTLING;
    actor->settles &= are_few || held_count == actor->is_held;
    struct pp_actor *unsettled = actor->settles ? unsettled_beside(actor) : NULL;
    actor->settles = unsettled != NULL;
    if (unsettled || actor->runs_freely)
        return unsettled;
    struct pp_actor *colleague = worth_waiting_for(actor);
    if (colleague)
        return colleague;
    if (!actor->share)
        return actor->is_unsettled && are_few ? settles_before(actor) : NULL;
    struct pp_actor *leader = &pp_actors[actor->share->leader];
    if (goes_before_its_team(leader))
        return leader;
    /* A spin-wait must look, to know whether it is over. */
    if (actor->state == PP_SPINS)
        return NULL;
    PP_FOR_EACH_SHARE(share, leader)
    {
        struct pp_actor *other = &pp_actors[share->worker];
        if (turn_of(share, leader) < turn_of(actor->share, leader) && can_run(other) &&
            !other->gives_way)
            return other;
    }
    return NULL;
}

bool pp_turn_is_due(struct pp_actor *actor)
{
    actor->runs_freely |= held_count >= MOST_HELD;
    return !holder_of(actor);
}

static void give_up_on(struct pp_actor *actor, struct pp_actor *holder)
{
    if (holder == actor)
        actor->awaited = 0;
    else if (holder->is_unsettled && !holder->share)
        holder->is_unsettled = false;
    else if (holder->state == PP_READS && !holder->is_surely_woken)
        holder->waker = (struct pp_waker){0};
    else if (holder->state == PP_CALLS)
        holder->gives_way = true;
    else
        actor->runs_freely = true;
}

/* True if no bell rang. */
static bool nap(struct pp_actor *actor, long ns)
{
    enum { YIELDING = 4 };
    ThreadId tid = pp_actor_tid(actor);
    uint32_t bell = actor->bell;
    actor->is_held = true;
    held_count++;
    VG_(release_BigLock)(tid, YIELDING, "peakprof");
    pp_host_syscall(__NR_futex, (long)&actor->bell, VKI_FUTEX_WAIT | VKI_FUTEX_PRIVATE_FLAG, bell,
                    (long)&(struct vki_timespec){.tv_nsec = ns}, 0);
    VG_(acquire_BigLock)(tid, "peakprof");
    held_count--;
    actor->is_held = false;
    return actor->bell == bell;
}

/* Held itself, and in no circle. */
static bool is_moving(const struct pp_actor *holder)
{
    const struct pp_actor *last = holder;
    for (unsigned i = 0; i < MOST_HELD && last->is_held; i++)
        last = last->holder;
    return holder->is_held && !last->holder;
}

static bool has_lost_patience(const struct pp_actor *actor, const struct pp_actor *holder)
{
    return holder == actor->holder && holder->ran - actor->holder_ran > PATIENCE;
}

void pp_turn_await(struct pp_actor *actor)
{
    unsigned idle_naps = 0;
    for (struct pp_actor *holder; (holder = holder_of(actor));) {
        if (VG_(is_exiting)(pp_actor_tid(actor)))
            break;
        if (holder != actor->holder) {
            actor->holder = holder;
            actor->holder_ran = holder->ran;
            idle_naps = 0;
        }
        uint64_t ran = holder->ran;
        if (has_lost_patience(actor, holder) || idle_naps >= (will_run(holder) ? NAPS : 1)) {
            give_up_on(actor, holder);
            actor->holder = NULL;
        } else if (nap(actor, will_run(holder) ? LONG_NAP_NS : NAP_NS)) {
            bool is_idle = holder->ran == ran && !is_moving(holder);
            idle_naps = is_idle ? idle_naps + 1 : 0;
        }
    }
    actor->holder = NULL;
}

void pp_turns_review(void)
{
    if (!held_count)
        return;
    PP_FOR_EACH_ACTOR(actor)
    {
        const struct pp_actor *holder = actor->is_held ? holder_of(actor) : NULL;
        if (!actor->is_held || (holder && !has_lost_patience(actor, holder)))
            continue;
        actor->bell++;
        pp_host_syscall(__NR_futex, (long)&actor->bell, VKI_FUTEX_WAKE | VKI_FUTEX_PRIVATE_FLAG, 1,
                        0, 0);
    }
}

void pp_turns_forget(void)
{
    held_count = 0;
}
