/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each thread waits for, and for whose iteration it works. */
#ifndef PP_PEERS_H
#define PP_PEERS_H

#include "engine/bundle.h"
#include "vgtool/core/threads.h"

/* In instructions: no more than it takes to wake, to bind a few functions and to wait again. */
enum { PP_TRIVIAL_WORK = 5000 };

enum pp_peer_state {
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

struct pp_peer {
    enum pp_peer_state state;
    Addr futex;
    Int fd; /* that it reads, or -1 for several */
    Addr cleared_at_exit;
    uint64_t place; /* a digest of its stack, where it last came to rest */
    struct pp_waker waker;
    bool is_surely_woken;
    struct pp_share *share;
    bool is_in_job;
    uint64_t ran_at_job; /* 1 + `ran` at its last call on one; or 0 */
    /* As a leader. */
    bool is_inside;
    uint64_t era; /* changes when its last iteration ends */
    struct pp_share *team;
    uint64_t lost_since;  /* `since` of the last pending work that found no room in the team */
    uint64_t last_answer; /* the share that woke it last */
    /* Counted instructions. */
    uint64_t ran;
    uint64_t ran_at_rest[2]; /* the last time, and the time before */
    uint64_t last_ran;       /* pp_peers_ran, just after */
    uint64_t last_look;      /* pp_peers_ran at a spin-wait's last failed look */
    /* For the order in which threads run. */
    bool is_unsettled;
    bool settles;
    bool gives_way;
    bool runs_freely;
    bool is_held;
    const struct pp_peer *holder;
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
extern struct pp_peer *pp_peers;
extern ThreadId pp_last_peer;
extern uint64_t pp_peers_ran;

#define PP_FOR_EACH_PEER(peer)                                                                     \
    for (struct pp_peer * (peer) = pp_peers + 1; (peer) <= pp_peers + pp_last_peer; (peer)++)
#define PP_FOR_EACH_SHARE(share, leader)                                                           \
    for (struct pp_share * (share) = (leader)->team; share; (share) = (share)->next)

PP_INLINE ThreadId pp_peer_tid(const struct pp_peer *peer)
{
    return (ThreadId)(peer - pp_peers);
}

PP_INLINE struct pp_peer *pp_running_peer(void)
{
    return &pp_peers[pp_running.tid];
}

PP_INLINE bool pp_peer_is_at_rest(const struct pp_peer *peer)
{
    return peer->state >= PP_WAITS;
}

/* Such a worker has said whose work it does, and so is no part of its leader's jobs. */
PP_INLINE bool pp_share_is_in_jobs(const struct pp_share *share)
{
    return share->entered_job || pp_peers[share->worker].is_in_job;
}

struct pp_peer *pp_peer_add(ThreadId tid);
/* Brings the running thread's `ran` up to date. */
void pp_peer_note_progress(void);
/* Of the running thread. */
uint64_t pp_stack_digest(void);

#endif
