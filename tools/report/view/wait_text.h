/* SPDX-License-Identifier: MIT */
/* Where a peak waited, as the text report, the page, `check` and `compare` tell it. Results are as
 * in fmt.h. */
#ifndef REPORT_WAIT_TEXT_H
#define REPORT_WAIT_TEXT_H

#include <stdio.h>

#include "tools/report/analysis/wait_places.h"

/* A new array of sentences, the answer first; empty if nothing of note is known. Unless `in_full`,
 * there are at most three. */
GPtrArray *wait_rows(const struct capture *capture, const struct peak *peak, bool in_full);
void print_wait_rows(FILE *out, const char *indent, const struct capture *capture,
                     const struct peak *peak, bool in_full);
/* "waited 48 ms for a mutex at mixer.c:88, held by "gui" in load_track (library.c:210)" */
const char *fmt_wait(const struct peak_wait *wait);
/* Whether the rows name a wait that is the peak's cause. */
bool waits_give_answer(const struct peak *peak);
/* How to get the waits that a capture lacks; NULL if it needs none. */
const char *advice_on_waits(const struct capture *capture);

#endif
