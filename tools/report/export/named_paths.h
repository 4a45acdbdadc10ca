/* SPDX-License-Identifier: MIT */
/* Call paths by name, for the formats in which an inlined function can only be a call. */
#ifndef REPORT_NAMED_PATHS_H
#define REPORT_NAMED_PATHS_H

#include "paths.h"

/* A cost at one line of a node. A line may have several. */
struct entry {
    const char *file; /* or NULL */
    uint64_t line;
    const struct node *callee; /* NULL for the node's own cost */
    uint64_t calls;            /* 0 if unknown */
    uint64_t cost;
};

GHashTable *entries_new(void);
/* A new tree. Unless it is NULL, `entries` gets a GArray of struct entry for each node with any. */
struct node *named_paths_of(const struct part *part, GHashTable *entries);

#endif
