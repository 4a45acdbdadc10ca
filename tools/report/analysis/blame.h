/* SPDX-License-Identifier: MIT */
/* Which of the user's lines hold an excess. */
#ifndef REPORT_BLAME_H
#define REPORT_BLAME_H

#include "accounts.h"

struct culprit {
    struct frame line;            /* may have no file */
    const struct stack *key;      /* that line, interned */
    const struct location *place; /* of code that has this line among its frames */
    bool is_own;                  /* false only if no code of the user's led there */
    struct line_figures subject;
    struct line_figures reference;
    double share; /* of the excess of all lines that have one */
};

struct blame {
    GArray *culprits; /* struct culprit: those with an excess, the largest first; at least one */
    /* From the costliest code that the first answers for, out to the region. */
    const struct stack *frames;
    size_t line_index; /* the first one's, in `frames` */
    /* The place of each of `frames`, or NULL. */
    GPtrArray *places;
    /* Of the real function around the first culprit, on all paths; 0 if unknown. */
    double calls;
    double reference_calls;
};

/* How a reference from another build is matched with the subject. */
struct alignment {
    const struct node *subject; /* two trees of real functions, from align_tree() */
    const struct node *reference;
    GHashTable *renames;
    GHashTable *growth; /* a double, by function: what it gained, with all that it calls */
};

/* With `function`, only its lines answer, and so for all that they call. `alignment` is NULL within
 * one build. Returns NULL if nothing can be blamed, as with too few samples. */
struct blame *blame_new(struct profile *subject, struct profile *reference, const char *function,
                        const struct alignment *alignment);
void blame_free(struct blame *blame);

static inline const struct culprit *blame_culprit(const struct blame *blame, guint index)
{
    return &g_array_index(blame->culprits, struct culprit, index);
}

/* From 0 to 1: the share of the excess that both have in the same lines. */
double blame_overlap(const struct blame *a, const struct blame *b);
/* Whether the difference of two costs is more than chance would give, where they were sampled. */
bool is_beyond_chance(double cost, const struct profile *subject, double usual,
                      const struct profile *reference);

#endif
