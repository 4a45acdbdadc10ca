/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each thread waits for, and for whose iteration it works. */
#ifndef PP_ACTORS_H
#define PP_ACTORS_H

#include "engine/bundle.h"
#include "vgtool/core/threads.h"

/* In instructions: no more than it takes to wake, to bind a few functions and to wait again. */
enum { PP_TRIVIAL_WORK = 5000 };

/* In instructions: one pass of a loop that only waits. */
enum { PP_LONGEST_LOOK = 500 };

enum pp_actor_state {
    PP_GONE,
    PP_RUNS,
    PP_CALLS, /* the kernel, for something that is seldom a wait */
    PP_LOCKS, /* waits for a lock, which tells nothing about who works for whom */
    /* From here on it is at rest. */
    PP_WAITS, /* on a futex */
    PP_READS,
    PP_SLEEPS,
    PP_SPINS,
};

/* A thread's work for the iterations of another, its leader. What it has done is pending until the
 * leader is seen to have waited for it. */
struct pp_share {
    struct pp_share *next; /* of the leader */
    uint64_t id;
    ThreadId leader;
    ThreadId worker; /* 0 once that has ended */
    uint64_t place;  /* where it was woken or started, which is the same throughout a pool */
    uint64_t fed_by; /* the share that woke it last */
    uint64_t turn;
    Addr thread_pointer;
    uint64_t since;         /* pp_iteration_order when the pending work began */
    struct pp_track *track; /* or NULL */
    uint64_t start[PP_COUNTERS];
    uint64_t counts[PP_COUNTERS]; /* of `bundle` */
    struct pp_bundle bundle;
    struct pp_map hazards;
    bool may_have_answered; /* it has waited, or called the kernel, with work pending */
    bool has_polled;        /* so that what is pending follows the scheduler */
    bool entered_job;       /* what it did there counts in that job already */
};

/* A thread at the moment that it woke another. */
struct pp_waker {
    ThreadId tid;    /* 0 for none */
    ThreadId leader; /* for whom a thread that it wakes would work, or 0 */
    uint64_t era;    /* that leader's */
    uint64_t share;
    uint64_t work;
    bool entered_job;
};

struct pp_actor {
    enum pp_actor_state state;
    Addr futex;
    Int fd; /* that it reads, or -1 for several */
    Addr cleared_at_exit;
    uint64_t place; /* a digest of its stack, where it last came to rest */
    struct pp_waker waker;
    bool is_surely_woken;
    struct pp_share *share;
    bool is_in_job;
    uint64_t ran_at_job; /* 1 + `ran` at its last call on one; or 0 */
    /* For answers.c. */
    ThreadId woken_for; /* the leader whose iteration last led to that, or 0 */
    uint64_t ran_at_waking;
    Addr last_semaphore; /* that it took */
    Addr thread_pointer;
    /* As a leader. */
    bool is_inside;
    uint64_t era; /* changes when its last iteration ends */
    struct pp_share *team;
    uint64_t lost_since;  /* `since` of the last pending work that found no room in the team */
    uint64_t last_answer; /* the share that woke it last */
    /* Counted instructions. */
    uint64_t ran;
    uint64_t ran_at_rest[2]; /* the last time, and the time before */
    uint64_t last_ran;       /* pp_actors_ran, just after */
    uint64_t last_look;      /* pp_actors_ran at a spin-wait's last failed look */
    /* For the order in which threads run. */
    bool is_unsettled;
    bool settles;
    bool gives_way;
    bool runs_freely;
    bool is_held;
    const struct pp_actor *holder;
    uint64_t holder_ran; /* when that began to hold it */
    int awaited;         /* threads that it has woken, and that are not back from the kernel */
    uint32_t bell;
    /* For finding what is in doubt. */
    const struct pp_region *cut_in;
    uint64_t cut_began; /* of that iteration */
    uint64_t cut_at;
    struct {
        Addr sp;
        uint64_t ran;
        uint64_t others_ran;
        uint64_t doubt; /* pp_iteration_order, if that is still to be passed on */
    } poll;
    /* Pauses and yields outside any spin-wait, since it was last at rest. */
    struct {
        uint64_t count;
        uint64_t in_a_row;
        uint64_t ran; /* at the last */
        bool is_polling;
    } pauses;
};

/* By ThreadId. */
extern struct pp_actor *pp_actors;
extern ThreadId pp_last_actor;
extern uint64_t pp_actors_ran;

#define PP_FOR_EACH_ACTOR(actor)                                                                   \
    for (struct pp_actor * (actor) = pp_actors + 1; (actor) <= pp_actors + pp_last_actor; (actor)++)
#define PP_FOR_EACH_SHARE(share, leader)                                                           \
    for (struct pp_share * (share) = (leader)->team; share; (share) = (share)->next)

PP_INLINE ThreadId pp_actor_tid(const struct pp_actor *actor)
{
    return (ThreadId)(actor - pp_actors);
}

PP_INLINE struct pp_actor *pp_running_actor(void)
{
    return &pp_actors[pp_running.tid];
}

PP_INLINE bool pp_actor_is_at_rest(const struct pp_actor *actor)
{
    return actor->state >= PP_WAITS;
}

/* Such a worker has said whose work it does, and so is no part of its leader's jobs. */
PP_INLINE bool pp_share_is_in_jobs(const struct pp_share *share)
{
    return share->entered_job || pp_actors[share->worker].is_in_job;
}

struct pp_actor *pp_actor_add(ThreadId tid);
/* Brings the running thread's `ran` up to date. */
void pp_actor_note_progress(void);
/* Of the running thread. */
uint64_t pp_stack_digest(void);

#endif
