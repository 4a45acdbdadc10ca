/* SPDX-License-Identifier: MIT */
/* Users' text, as every export writes it. */
#ifndef REPORT_LABELS_H
#define REPORT_LABELS_H

#include "tools/report/view/wording.h"

/* fmt_text() for the millions of strings in a log: plain ASCII is returned itself, not a copy. */
const char *safe_text(const char *raw);
/* A tag's value, safe. Lasts until the next call with this `scratch`. */
const char *safe_value(GString *scratch, const struct tag *tag);

/* The rest are as in fmt.h. Tells apart a region's threads: "rank 2 worker #3". */
const char *fmt_thread_label(const struct thread *thread);
const char *fmt_peak_thread_label(const struct peak *peak);
/* A tag's key; "tag:cost" where it would pass for one of our own fields or metrics. */
const char *fmt_tag_key(const struct capture *capture, const char *key);

#endif
