/* SPDX-License-Identifier: MIT */
/* peakprof.h for a search: the regions that the target marks say which edges count. */
#ifndef PP_SEARCH_MARKS_H
#define PP_SEARCH_MARKS_H

#include <stdbool.h>

/* Only the region of this name counts. Without one, the outermost do. */
void pp_marks_choose(const char *name);
/* Around one run of the target. Until it has marked a region, all of a run is one iteration. */
void pp_marks_begin_run(void);
void pp_marks_end_run(void);
bool pp_marks_are_used(void);

#endif
