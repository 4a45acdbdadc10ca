/* SPDX-License-Identifier: MIT */
/* What the processor runs: a task, which is a thread to the engine, and the interrupts on top of
 * it. The counters of the other tasks stand still. */
#ifndef PP_QEMU_TASKS_H
#define PP_QEMU_TASKS_H

#include "blocks.h"
#include "engine/thread.h"
#include "recorder/recorder.h"

enum { MOST_TASKS = 1024 };

/* Their iterations need not nest, so each has a recorder. */
enum opener { BY_MARKER, BY_FUNCTION, OPENERS };

/* A thread of the report. */
struct recorders {
    struct pp_recorder *of[OPENERS];
    uint32_t serial;
    char name[PP_THREAD_NAME_SIZE];
};

/* A task's own code, or one interrupt. */
struct level {
    struct level *outer; /* NULL for a task's */
    struct level *inner; /* kept for the next interrupt */
    uint32_t boundary;   /* the depth of the engine's frame under it */
    uint32_t pauses;
    unsigned request; /* the marker that it is sending */
    GByteArray *message;
    /* While something else runs. */
    struct block *unfinished;    /* it has run, but where it led shows only when this goes on */
    uint32_t goes_on_at;         /* else this is expected */
    const struct function *left; /* pointer_callee(), if it was stopped at a return */
    unsigned traits;
    struct pp_track *paused_tracks;
    uint64_t paused_at[PP_COUNTERS];
};

struct task {
    struct pp_guest_thread guest;
    struct level own;
    struct recorders recorders;
    uint32_t saved_at; /* where its registers lie while it does not run; 0 if unknown */
};

extern PP_HIDDEN struct processor {
    struct block *block; /* the running one, which is counted when the next starts */
    uint64_t cycles;
    uint64_t instructions;
    unsigned traits; /* of all that has run at this level */
    struct task *task;
    struct level *level;
} cpu;

/* Runs a new task from `address`. False past MOST_TASKS. */
bool task_start(uint32_t address);
/* The waiting or running task that goes on with `next`, having loaded its registers from
 * `loaded_at`; NULL for a new one. */
struct task *task_find(const struct block *next, uint32_t loaded_at);
void task_resume(struct task *task);

bool level_may_go_on_with(const struct task *task, const struct level *level,
                          const struct block *next);
/* An interrupt strikes at `address`, and ends. */
void level_push(uint32_t address);
void level_pop(void);

/* Of the running task, or those that all interrupts share. */
struct recorders *running_recorders(void);
struct pp_recorder *running_recorder(enum opener opener);
/* Asks each until one `holds`. */
bool any_recorder(bool (*holds)(struct pp_recorder *recorder));

#endif
