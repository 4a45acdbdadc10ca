/* SPDX-License-Identifier: MIT */
/* A profile as a tree by name, with or without its inlined functions. */
#ifndef REPORT_NAMED_TREE_H
#define REPORT_NAMED_TREE_H

#include "tools/report/model/profile.h"

enum detail { REAL_FUNCTIONS, WITH_INLINED };

/* In the profile's own sums; it owns the tree. Calls go under the inlined functions that made them.
 * A function's own cost is shared among what is inlined in it as its lines share theirs. */
const struct node *profile_tree(struct profile *profile, enum detail detail);
/* A new tree with inlined functions, in the primary metric; NULL if there is none. */
struct node *peak_tree_with_inlined(const struct peak *peak);
struct node *region_tree_with_inlined(const struct region *region);

#endif
