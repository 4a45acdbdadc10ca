/* SPDX-License-Identifier: MIT */
/* Which inputs of a merge hold each process once, and in its latest state. A merged capture is
 * taken whole or not at all, since its worst cases cannot be subtracted. */
#ifndef REPORT_OVERLAP_H
#define REPORT_OVERLAP_H

#include "model.h"

typedef struct overlap Overlap;

Overlap *overlap_new(void);
void overlap_free(Overlap *overlap);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Overlap, overlap_free)
/* True if any input so far shares a process with another. */
bool overlap_add(Overlap *overlap, const struct capture *input);
/* The paths to merge, or NULL if no choice is right. */
GPtrArray *overlap_choose(Overlap *overlap, GError **error);

#endif
