/* SPDX-License-Identifier: MIT */
/* The folder of the costliest inputs, one of each kind. A file is there whole or not at all, and
 * goes only once a costlier one is in its place. */
#ifndef PP_SEARCH_KEPT_H
#define PP_SEARCH_KEPT_H

#include <stddef.h>

#include "edges.h"

/* Lists what an earlier search left there. Ends the program if it cannot be written. */
void pp_kept_open(const char *path);
/* Puts the next of those into `bytes`, to be run again; false if none is left. */
bool pp_kept_next_earlier(uint8_t *bytes, size_t room, size_t *size);
/* Of the input of pp_run. */
void pp_kept_offer(const uint8_t *bytes, size_t size);
/* Their costs no longer count. */
void pp_kept_forget(void);

unsigned pp_kept_count(void);
/* Costliest first. */
const char *pp_kept_path(unsigned rank);
uint64_t pp_kept_cost(unsigned rank); /* 0 if there is none */

#endif
