/* SPDX-License-Identifier: MIT */
/* Why one tree costs more than another. */
#ifndef REPORT_EXPLAIN_H
#define REPORT_EXPLAIN_H

#include "tools/report/model/model.h"

struct path_cost {
    double total;
    double self;
    double calls;
};

/* A call path that ran in the subject, in the reference or in both. */
struct contrast {
    const char *function;
    struct path_cost subject;   /* the peak */
    struct path_cost reference; /* the mean of the other iterations, or a baseline */
    GPtrArray *children;        /* struct contrast, largest excess first */
};

enum change { CHANGE_NONE, CHANGE_NEW, CHANGE_MORE_CALLS, CHANGE_DEARER };

struct explanation {
    struct contrast *root;
    bool sampled;
    /* struct contrast: from below the root to the one that explains most of the excess; empty if
     * that is the root itself. */
    GPtrArray *path;
    const struct contrast *changed; /* the node on the path, or the root, that `change` is about */
    enum change change;             /* CHANGE_NONE if there is no excess or no reference */
    double share;                   /* of the excess, that lies in the path's last node */
    bool first_call;                /* the excess is lazy binding or the allocator's set-up */
};

/* Against the mean of the region's other iterations. NULL if the peak has no tree. */
struct explanation *explain_peak(const struct region *region, const struct peak *peak);
/* Each tree is divided by its count of iterations. NULL if either tree is. */
struct explanation *explain_growth(const struct node *subject, uint64_t subject_count,
                                   const struct node *reference, uint64_t reference_count);
void explanation_free(struct explanation *explanation);

#endif
