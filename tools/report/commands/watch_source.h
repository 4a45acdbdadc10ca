/* SPDX-License-Identifier: MIT */
/* Which file `watch` reads. Until its program ends, peakprof-run keeps the capture FILE as parts in
 * a folder FILE.parts-XXXXXX. Each function has printed the reason when it returns NULL. */
#ifndef REPORT_WATCH_SOURCE_H
#define REPORT_WATCH_SOURCE_H

#include "tools/report/model/model.h"

/* A running part of `path`, for which it waits while peakprof-run is at work; else `path` itself.
 * NULL stands for any in the folder. */
struct capture *watch_read_first(const char *path);
/* The same process's capture as it is now, or the one that it was merged into. */
struct capture *watch_read_again(const struct capture *previous);

#endif
