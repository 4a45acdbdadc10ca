/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who works for an iteration: a thread that it has started or woken, once it has waited for it. */
#ifndef PP_TEAM_H
#define PP_TEAM_H

#include "actors.h"

struct pp_waker pp_waker_of(const struct pp_actor *actor);
/* `worker` will run because of `waker`. */
void pp_team_enlist(struct pp_actor *worker, const struct pp_waker *waker);

/* These are of the running thread. */
void pp_team_rest(enum pp_actor_state state);
void pp_team_woken(const struct pp_waker *waker);
/* It sleeps, yields or pauses, perhaps between looks at what another thread does. */
void pp_team_poll(Addr sp);
/* Counts a look in vain. After enough of them, its workers may run beside it. */
bool pp_team_has_tried_enough(void);
/* As pp_team_poll, for a yield or a pause, after which it is not at rest. */
void pp_team_pause(Addr sp);
void pp_team_forget_pauses(void);
/* It may have left a loop of pauses, for work that it found there. */
void pp_team_doubt_polled_work(void);
/* The scheduler has decided how long it ran in a loop. */
void pp_team_doubt_busy_wait(void);
void pp_team_join(Addr thread_pointer);
/* An iteration is about to end, which may lack what is still pending. */
void pp_team_doubt_pending(void);

#endif
