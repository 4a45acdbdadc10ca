/* SPDX-License-Identifier: MIT */
/* Whose capture a file is, and where its live file lies. One thread at a time. */
#ifndef PP_OWNER_H
#define PP_OWNER_H

#include "base/files.h"
#include "format/format.h"

#define PP_LIVE_PREFIX "peakprof-live-"

enum pp_content {
    PP_CONTENT_FOREIGN, /* no capture, or unreadable */
    PP_CONTENT_EMPTY,
    PP_CONTENT_UNOWNED, /* a dump, a user's merge, or of format 1 */
    PP_CONTENT_OWNED,
};

/* Fills in `owner` for PP_CONTENT_OWNED, and else zeroes it. */
enum pp_content pp_owner_read(int fd, struct pp_owner_record *owner);
/* Opens the live file that the copy `fd` of `owner` was made from, and reads its newer record into
 * `owner`. Negative if that file is gone or somebody else's, or `fd` is a live file itself. */
int pp_owner_follow(int fd, struct pp_owner_record *owner);
/* For an owner of this machine, whose live file cannot tell. */
bool pp_owner_runs(const struct pp_owner_record *owner);
/* Describes the calling process. `owner->run_id` stays unless the environment names the run. */
void pp_owner_describe(struct pp_owner_record *owner, uint64_t began, const char *live_folder);
/* The same for all processes that see the same files in `live_folder`, and the same root. */
uint64_t pp_owner_place(const char *live_folder);

#endif
