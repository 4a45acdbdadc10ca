/* SPDX-License-Identifier: MIT */
/* Saving and freeing another process's live file. One thread at a time. */
#ifndef PP_LIVE_FILE_H
#define PP_LIVE_FILE_H

#include "claim.h"

/* Opens one of this user's live files whose process has claimed its path; else negative. */
int pp_live_open(const char *path, struct pp_owner_record *owner);
/* Notes in the file that its process still runs. */
void pp_live_note_seen(int fd);
/* Copies it to the path of `claim`; 0 or a negative errno. */
int pp_live_copy(int fd, struct pp_claim *claim);
/* Once its process has gone: writes the last copy, and removes the file unless that failed. */
void pp_live_retire(int fd, struct pp_claim *claim);
/* Retires the files in `folder` that have neither a process nor a copier. */
void pp_live_collect(const char *folder);

/* A run's copier holds a lock on this byte of the live folder. */
uint64_t pp_live_copier_mark(uint64_t run_id);
bool pp_live_has_copier(const char *folder, uint64_t run_id);

#endif
