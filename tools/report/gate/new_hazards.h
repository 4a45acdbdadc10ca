/* SPDX-License-Identifier: MIT */
/* Telling which hazards a baseline lacks, though addresses, lines and names have moved. */
#ifndef REPORT_NEW_HAZARDS_H
#define REPORT_NEW_HAZARDS_H

#include "tools/report/model/hazards.h"

/* A hazard within its region, whoever called that. */
struct hazard_site {
    const char *name;
    const char *path;  /* the function that it is in, and a digest of those that lead there */
    const char *lines; /* a digest of their lines, which tells those of a path apart */
    uint64_t count;
};

/* A new array of struct hazard_site. */
GPtrArray *hazard_sites(const GPtrArray *hazards);
/* A new array of those of `now` that are not among the sites `before`. Where a path has gained one
 * and it cannot be told which, it has all that may be meant, and `is_ambiguous` is set. */
GPtrArray *new_hazards(const GPtrArray *now, const GPtrArray *before, bool *is_ambiguous);
/* A sleep, or I/O: any system call but those that are known to come back at once. */
bool hazard_can_wait(const struct hazard *hazard);
/* Whether it, or a function on its stack, has a name that matches one of the patterns. */
bool hazard_is_allowed(const struct hazard *hazard, char *const *patterns);

#endif
