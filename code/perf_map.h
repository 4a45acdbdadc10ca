/* SPDX-License-Identifier: MIT */
/* /tmp/perf-PID.map, in which a program names the code that it generates. The report reads it; the
 * capture holds what tells it from the map of another process with that pid. */
#ifndef PP_PERF_MAP_H
#define PP_PERF_MAP_H

#include "format/format.h"

/* At start-up. `is_early` says whether the program has yet to run; it is asked only if there is a
 * map. */
void pp_perf_map_find_leftover(bool (*is_early)(void));
/* Under the lock. */
void pp_perf_map_note(struct pp_perf_map_note *note);

#endif
