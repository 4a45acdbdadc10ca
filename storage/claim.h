/* SPDX-License-Identifier: MIT */
/* Who gets an output path. A run replaces the captures of earlier runs, and never one of its own,
 * one of a run that overlaps it, or a file that is no capture. One thread at a time; failures are
 * negative errno values. */
#ifndef PP_CLAIM_H
#define PP_CLAIM_H

#include "owner.h"

struct pp_claim {
    const struct pp_owner_record *owner;
    char path[PP_PATH_SIZE]; /* the one that is wanted; after a claim, the one that was had */
    bool leaves_path;        /* to its parent, and starts at PATH.<pid> */
    bool met_foreign_file;
    bool holds_previous; /* an earlier run's whole capture waits as PATH.prev */
    bool moved_dead;     /* a dead run's capture now ends in .prev */
};

/* What goes into `asked_name` of the record of a process that wants `path`. */
uint64_t pp_claim_name(const char *path);
/* Removes the captures PATH.<pid> of earlier runs, and moves those of dead ones aside. */
void pp_claim_sweep(struct pp_claim *claim);
/* Renames `file` to the path or, if that is another's, to PATH.<pid>; removes it on failure. */
int pp_claim_put(struct pp_claim *claim, const char *file);
/* Renames `file` only over an unfinished copy of the same process, or an emptied file, at the path
 * or at PATH.prev; removes it otherwise. -ENOENT: there is none. */
int pp_claim_update(struct pp_claim *claim, const char *file);
/* Whether `path` holds a capture that the run of `owner` would replace. */
bool pp_claim_is_earlier(const char *path, const struct pp_owner_record *owner);
/* The run's own capture is whole, so the one that waited may go. */
void pp_claim_settle(struct pp_claim *claim);
/* 0 if `path` is free, or a capture may replace what is there. Any thread may call this one. */
int pp_claim_check(const char *path);

#endif
