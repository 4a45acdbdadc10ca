/* SPDX-License-Identifier: MIT */
/* A run's capture, merged from the parts that its processes write into a folder beside it. */
#ifndef PP_RESULT_H
#define PP_RESULT_H

#include <glib.h>
#include <sys/types.h>

#include "storage/claim.h"

/* In memory that our own children share. */
struct result {
    struct pp_owner_record owner;
    struct pp_claim claim;
    bool swept;
    char unhooked[1024]; /* a warning from the planner, or empty */
    int lock;            /* on the folder, which tells `watch` to wait */
    char *folder;
    char *pattern;  /* the processes' PEAKPROF_OUTPUT */
    char *run_name; /* for their PEAKPROF_RUN; NULL if the environment names the run */
    char *program;
};

/* result.c */
/* Exits if the folder cannot be made. */
struct result *result_begin(const char *path, const char *program);
void result_free(struct result *result);
GPtrArray *result_parts(const struct result *result);
bool result_part_runs(const char *part);
/* Unless it is the `last`, the capture is marked as incomplete. False after a message. */
bool result_publish(struct result *result, const GPtrArray *parts, bool last);
void result_remove_parts(const struct result *result, const GPtrArray *parts);

/* relay.c: a child that publishes the result every second, and goes on alone if we are killed. */
struct relay {
    pid_t pid;
    int stop;
};

struct relay relay_start(struct result *result);
void relay_stop(struct relay relay);
/* Leaves one behind, which finishes the result once the run's last process has ended. */
void relay_detach(struct result *result);
/* Whether a process of the run, such as a daemon, measures or may yet do so. */
bool run_goes_on(const struct result *result);
/* Surer and slower, for when nobody waits. */
bool run_has_ended(const struct result *result);

#endif
