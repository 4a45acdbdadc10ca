/* SPDX-License-Identifier: MIT */
/* The thread of the same process that has the core for which another waits. */
#ifndef WAITS_RIVAL_H
#define WAITS_RIVAL_H

#include "target.h"

struct rival_search {
    GArray *suspects; /* NULL until the first look */
};

/* While `victim` could run but does not. */
void rival_search_look(struct rival_search *search, const struct target *target,
                       const struct task *victim);
/* Names the one that ran longest in `wait`, which may be NULL. Zeroes the search. */
void rival_search_end(struct rival_search *search, struct wait *wait);

#endif
