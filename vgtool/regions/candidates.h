/* SPDX-License-Identifier: GPL-2.0-or-later */
/* With no region to measure: every function's calls, to suggest one for --function. */
#ifndef PP_CANDIDATES_H
#define PP_CANDIDATES_H

#include "engine/thread.h"

/* The driver's `call_timed`. */
void pp_candidates_add_call(struct pp_guest_thread *thread, uint64_t cost, uint64_t began);
void pp_candidates_forget(void);
void pp_candidates_record(void);

#endif
