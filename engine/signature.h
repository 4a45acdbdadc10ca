/* SPDX-License-Identifier: MIT */
/* Telling kinds of spike apart, by the code that holds their excess. */
#ifndef PP_SIGNATURE_H
#define PP_SIGNATURE_H

#include "region_runs.h"
#include "region_tree.h"

/* Of a finished track that is not in its tree yet. Never 0 or PP_LOOKED_ORDINARY. */
uint64_t pp_signature(struct pp_track *track, const struct pp_region_runs *runs,
                      uint64_t typical_count);

#endif
