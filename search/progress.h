/* SPDX-License-Identifier: MIT */
/* Telling the user of the record, beside the typical input's cost. */
#ifndef PP_SEARCH_PROGRESS_H
#define PP_SEARCH_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

/* The cost of an input of the user's corpus or, where that has none, of random bytes. */
void pp_progress_note_usual(uint64_t cost, bool is_random);
unsigned pp_progress_usual_count(void);
void pp_progress_forget_usual(void);
/* After each run. It says a new record at most once a second. */
void pp_progress_tick(void);
void pp_progress_finish(void);

#endif
