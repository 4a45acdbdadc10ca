/* SPDX-License-Identifier: MIT */
/* A peak's waits by place, and the line to change for each. */
#ifndef REPORT_WAIT_PLACES_H
#define REPORT_WAIT_PLACES_H

#include "tools/report/symbols/resolver.h"

struct wait_place {
    const struct peak_wait *longest;
    const struct stack *stack;
    uint64_t amount;
    uint64_t usual;
    guint count;
    bool is_estimate;
};

/* Among its trail_frames(), the innermost of the user's own code; else the innermost. `trail` has
 * frames. */
size_t trail_own_frame(const struct trail *trail, bool *is_own);
/* Each is a new array of struct wait_place, by their excess over the usual. Rivals are told apart
 * by name, and the rest by their stacks. */
GArray *peak_wait_places(const struct peak *peak, enum pp_wait_kind kind);
GArray *peak_rivals(const struct peak *peak);
/* Whether its excess is time that the program itself spent in system calls, asleep or not. */
bool peak_chose_to_wait(const struct peak *peak, double excess_ns);

#endif
