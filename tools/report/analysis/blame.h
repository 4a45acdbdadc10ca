/* SPDX-License-Identifier: MIT */
/* Which of the user's lines hold an excess. A line answers for its own instructions, and for all
 * that it calls or inlines until the user's code is reached again. */
#ifndef REPORT_BLAME_H
#define REPORT_BLAME_H

#include "tools/report/model/profile.h"

/* One iteration's figures. */
struct line_figures {
    double cost;
    double runs; /* 0 if unknown */
};

struct culprit {
    struct frame line;            /* may have no file */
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
};

/* With `function`, only its lines answer, and so for all that they call. NULL if nothing can be
 * blamed, as with too few samples. */
struct blame *blame_new(struct profile *subject, struct profile *reference, const char *function);
void blame_free(struct blame *blame);

static inline const struct culprit *blame_culprit(const struct blame *blame, guint index)
{
    return &g_array_index(blame->culprits, struct culprit, index);
}

/* From 0 to 1: the share of the excess that both have in the same lines. */
double blame_overlap(const struct blame *a, const struct blame *b);
/* Whether so many samples are more than chance, where `expected` were. */
bool samples_show_excess(double samples, double expected);

#endif
