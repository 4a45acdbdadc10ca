/* SPDX-License-Identifier: MIT */
/* Looks at the measuring threads of a run every millisecond, and writes down their waits beside the
 * processes' captures. It is a thread of peakprof-run, since Yama lets only an ancestor look. */
#ifndef WAITS_WATCHER_H
#define WAITS_WATCHER_H

#include <stdbool.h>

/* `folder` is where the processes will put their captures. Starts no thread yet. */
struct watcher *watcher_new(const char *folder);
/* Once the caller has forked all that it needs to. False if no thread can be started. */
bool watcher_start(struct watcher *watcher);
/* Returns when every wait is written. */
void watcher_free(struct watcher *watcher);
/* Once the captures are merged. */
void watcher_remove_files(const char *folder);

#endif
