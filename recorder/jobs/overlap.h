/* SPDX-License-Identifier: MIT */
/* Plain iterations nest on one thread. Where they overlap or change threads instead, as those of
 * coroutines do, an end would close the wrong one; they are dropped, and should be jobs. */
#ifndef PP_OVERLAP_H
#define PP_OVERLAP_H

#include "recorder/recorder.h"

/* pp_recorder_match for an end at `place`, which is 0 if unknown, as for a cancel: that may be a
 * tail call. Hosts that follow fibers need not guess at them. */
struct pp_iteration *pp_recorder_match_at(struct pp_recorder *recorder, uint32_t region,
                                          uintptr_t place, bool follows_fibers);

/* A quick way to tell, for the top iteration and an end of its region. */
PP_INLINE bool pp_iteration_ends_at(const struct pp_iteration *iteration, uintptr_t place)
{
    const struct pp_row_record *head = &iteration->row->record->head;
    return PP_LIKELY(iteration->place == place) ||
           (!(iteration->place & PP_SCOPE) && head->begun - head->closed == 1);
}

#endif
