/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Recording a worker's share, and adding it to its leader's iterations. */
#ifndef PP_SHARES_H
#define PP_SHARES_H

#include "actors.h"

/* In the team of `leader`, with nothing pending. */
struct pp_share *pp_share_new(struct pp_actor *leader, struct pp_actor *worker);
struct pp_share *pp_share_find(const struct pp_actor *leader, uint64_t id);
/* The running thread is about to run, and has this share. */
void pp_share_record(struct pp_share *share);
/* Brings `counts` and `bundle` up to date. */
void pp_share_gather(struct pp_share *share);
/* In instructions. */
uint64_t pp_share_pending(const struct pp_share *share);
/* Adds what was gathered to the iterations of thread `tid` that were open when it began. */
void pp_share_add_to(const struct pp_share *share, ThreadId tid);
void pp_share_clear(struct pp_share *share);
/* Its worker works for nobody from now on. What is pending stays. */
void pp_share_release(struct pp_share *share);
void pp_team_free(struct pp_actor *leader);

#endif
