/* SPDX-License-Identifier: MIT */
/* The waits of one process: the recent ones, those that lie in an iteration or interval that it
 * keeps, and the totals by place. Its size is bounded, however long the process runs. */
#ifndef WAITS_LEDGER_H
#define WAITS_LEDGER_H

#include "live_view.h"
#include "stack_walk.h"

/* A thread, and what it was seen to do. */
struct sighting {
    const char *syscall; /* static, or NULL */
    GBytes *stack;       /* of pp_code, the ledger's own; or NULL */
};

/* As in struct pp_wait_record; a GRcBox. */
struct wait {
    enum pp_wait_kind kind;
    unsigned flags;
    pid_t tid;
    uint32_t region;
    uint64_t seen;
    uint64_t amount;
    uint64_t in_intervals;
    struct sighting at;
    char *file;
    char *other_name;
    pid_t other_id;
    uint64_t other_ns;
    struct sighting other;
};

struct ledger {
    GHashTable *stacks;    /* GBytes */
    GPtrArray *recent;     /* struct wait, as are the rest */
    GHashTable *slots;     /* struct slot, by the offset of a peak or an interval */
    GHashTable *totals;    /* by region, kind and stack */
    GPtrArray *unfinished; /* in iterations that never ended */
    GPtrArray *warnings;   /* static text */
    uint64_t epoch;
    bool has_news; /* since it was last packed; the totals aside */
};

struct slot {
    uint64_t ended;
    GPtrArray *waits; /* or NULL */
};

struct wait *wait_new(enum pp_wait_kind kind, pid_t tid);
void wait_release(void *wait);

void ledger_init(struct ledger *ledger);
void ledger_clear(struct ledger *ledger);
/* NULL if it has no frames, or past the limit on different stacks. */
GBytes *ledger_stack(struct ledger *ledger, const struct walk *walk);
/* Takes `wait`. */
void ledger_add(struct ledger *ledger, struct wait *wait);
void ledger_count(struct ledger *ledger, const struct wait *wait, uint32_t region, bool inside,
                  unsigned weight);
void ledger_warn(struct ledger *ledger, const char *text);
bool ledger_is_crowded(const struct ledger *ledger);
/* Gives the process's new peaks and intervals their waits, and forgets some of the rest if it is
 * crowded. `catch_up` is called in between, to add every wait that has ended by then. */
void ledger_settle(struct ledger *ledger, const struct live_view *view,
                   void (*catch_up)(void *context), void *context);
/* Once the process has gone. */
void ledger_note_open_iterations(struct ledger *ledger, const struct live_view *view);

/* ledger_file.c. A packed capture with only modules, warnings and waits. */
GBytes *ledger_pack(const struct ledger *ledger, const struct code_map *map);

#endif
