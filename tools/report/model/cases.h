/* SPDX-License-Identifier: MIT */
/* The tests of a suite. A capture is read with a region for each case in which it was named. */
#ifndef REPORT_CASES_H
#define REPORT_CASES_H

#include "model.h"

/* The one case of a merge that had no room to keep them apart. */
#define TOO_MANY_CASES "(too many cases)"

/* A new array of the cases in which a region ran, sorted. */
GPtrArray *capture_cases(const struct capture *capture);
/* Leaves one region of each name. */
void capture_fold_cases(struct capture *capture);
/* The same, and puts them all in that case. */
void capture_make_one_case(struct capture *capture, const char *name);
void capture_keep_case(struct capture *capture, const char *name);

/* Whether the worst of its variants can hide another. */
bool variants_differ(const struct region *region);

/* As in fmt.h: `"step"`, and where there are several, `"step" of case "parse"`. */
const char *fmt_region_in_case(const struct capture *capture, const struct region *region);
/* Whether it has iterations of no known case, as an older capture does. */
bool capture_lacks_cases(const struct capture *capture);
/* Whether a merge had no room to keep them apart. */
bool capture_lost_cases(const struct capture *capture);
/* Afterwards the regions to compare have the same name and case. Captures of one case each are
 * paired whatever that is called; if either lacks cases, each becomes one. */
void captures_pair_cases(struct capture *subject, struct capture *other);

#endif
