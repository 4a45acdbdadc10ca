/* SPDX-License-Identifier: MIT */
/* Why one tree costs more than another. */
#ifndef REPORT_EXPLAIN_H
#define REPORT_EXPLAIN_H

#include "blame.h"
#include "named_tree.h"

struct path_cost {
    double total;
    double self;
    double calls;
};

/* A call path that ran in the subject, in the reference or in both. */
struct contrast {
    const char *function;
    struct path_cost subject;   /* the peak */
    struct path_cost reference; /* the typical iteration, or a baseline */
    bool inlined;               /* on either side, so its calls are not known */
    bool apportioned;           /* as in struct node */
    const struct node *hidden; /* the subject's, where the reference is collapsed; while it lasts */
    GPtrArray *children;       /* struct contrast, largest excess first */
};

enum change { CHANGE_NONE, CHANGE_NEW, CHANGE_MORE_CALLS, CHANGE_DEARER };

struct explanation {
    struct contrast *root;
    bool sampled;
    uint64_t samples; /* of the subject */
    /* struct contrast: from below the root to the one that explains most of the excess; empty if
     * that is the root itself. */
    GPtrArray *path;
    const struct contrast *changed; /* the node on the path, or the root, that `change` is about */
    enum change change;             /* CHANGE_NONE if there is no excess or no reference */
    double share;                   /* of the excess, that lies in the path's last node */
    bool first_call;                /* the excess is lazy binding or the allocator's set-up */
    /* These three only of a peak. */
    uint64_t ran_in;      /* the iterations in which `changed` ran; 0 if unknown */
    uint64_t line_ran_in; /* the same for the line to change */
    uint64_t iterations;
    struct blame *blame; /* or NULL */
    /* The outermost call that a loop makes far more often; or NULL. */
    const struct contrast *repeated;
    /* Where no one line holds most: the lines of the user's innermost function that does and is not
     * `repeated`, each with what it calls. Else NULL. */
    struct blame *spread;
    double spread_share; /* of the excess, that lies in that function */
    /* Then also the outermost line on the way there that the reference hardly runs; or NULL. */
    struct culprit *unusual;
};

/* Against peak_reference(). NULL if the peak has no tree. */
struct explanation *explain_peak(const struct region *region, const struct peak *peak,
                                 enum detail detail);
/* Against another build. NULL if either is. */
struct explanation *explain_growth(struct profile *subject, struct profile *reference,
                                   enum detail detail);
/* How unlike two builds' profiles are: the sum of their functions' differences in own cost. */
double profile_distance(struct profile *subject, struct profile *reference);
/* Whether one line holds most of the excess. */
bool blame_is_concentrated(const struct blame *blame);
void explanation_free(struct explanation *explanation);

#endif
