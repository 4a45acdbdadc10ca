/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The order in which a leader and its workers run.
 *
 * Left to chance, a worker could finish before its leader comes to wait for it, or take its next
 * task before it has gone to sleep, and neither hand-over would show. So a worker runs only while
 * its leader waits, and one at a time; and an iteration starts once the last one's workers are at
 * rest. A real machine may run them in that order too. Nobody is held back for long. */
#ifndef PP_TURNS_H
#define PP_TURNS_H

#include "actors.h"

/* Behind all that there are so far. */
uint64_t pp_turn_last(void);
bool pp_turn_is_due(struct pp_actor *actor);
/* For the running thread, outside generated code and with no block to chain. Others run meanwhile,
 * so the caller must switch back to it. */
void pp_turn_await(struct pp_actor *actor);
/* After anything that may have made a turn due. */
void pp_turns_review(void);
void pp_turns_forget(void);

#endif
