/* SPDX-License-Identifier: MIT */
/* A baseline as text, as doc/format.md describes it. */
#ifndef REPORT_BASELINE_H
#define REPORT_BASELINE_H

#include "tools/report/model/model.h"

#define BASELINE_TITLE "peakprof-baseline"
enum { BASELINE_VERSION = 1 };
/* Of an iteration whose number would differ from run to run. */
#define NO_NUMBER UINT64_MAX

/* Of the regions with these names, or of all if there are none. */
GString *baseline_to_text(const struct capture *capture, const GPtrArray *names);
/* Whether a file that starts so is meant to be one, even if it is spoilt. */
bool is_baseline_text(const char *start, size_t size);
/* Its regions have outlines, and only the gate can use it. */
struct capture *baseline_from_text(const char *text, size_t size, GError **error);

#endif
