/* SPDX-License-Identifier: MIT */
/* What finished tracks held, packed small, for an iteration that is made of several. */
#ifndef PP_BUNDLE_H
#define PP_BUNDLE_H

#include "track.h"

/* All zeros is an empty one. */
struct pp_bundle {
    struct pp_piece *pieces;
    size_t size;         /* of all pieces, in bytes */
    size_t compact_size; /* the same when they were last made one */
    uint64_t cost;       /* in whole units */
};

/* Adds the tree and the lines of a finished track, whose root must have a function. */
void pp_bundle_add(struct pp_bundle *bundle, struct pp_track *track);
/* Hangs each track that was added under the root of an open one, which costs that much more. */
void pp_track_graft(struct pp_track *track, const struct pp_bundle *bundle);
/* Leaves it empty. */
void pp_bundle_free(struct pp_bundle *bundle);

#endif
