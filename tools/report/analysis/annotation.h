/* SPDX-License-Identifier: MIT */
/* An iteration's costs by source file and line, beside a reference's. */
#ifndef REPORT_ANNOTATION_H
#define REPORT_ANNOTATION_H

#include "tools/report/model/profile.h"

struct line_side {
    double own;    /* of its own instructions */
    double runs;   /* 0 if unknown */
    double called; /* of all that it calls or inlines */
};

struct annotated_line {
    uint64_t number;
    struct line_side subject;
    struct line_side reference;
    double share;       /* of the excess, as in struct culprit */
    const char *callee; /* the costliest that it calls or inlines, or NULL */
    bool has_more_callees;
    GPtrArray *functions; /* those whose line it is: a template's, or a lambda and its caller */
    double callee_cost;   /* private */
};

struct annotated_file {
    const char *path;
    const struct location *place; /* for source_find() */
    bool is_own;
    double share;     /* its lines' sum */
    double cost;      /* likewise, of their own in the subject */
    GPtrArray *lines; /* struct annotated_line, in order */
};

/* A new array of struct annotated_file: the user's own first, then by excess and by cost. Empty if
 * the subject has no lines. `reference` may be NULL. */
GPtrArray *annotate_profile(struct profile *subject, struct profile *reference);
/* The same of a peak, against its region's typical iteration. */
GPtrArray *annotate_peak(const struct region *region, const struct peak *peak);

#endif
