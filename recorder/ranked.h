/* SPDX-License-Identifier: MIT */
/* A list of the iterations that score highest by some measure, each kept whole in a slot.
 *
 * A newcomer is written into its thread's spare slot, and the one that it pushes out becomes the
 * spare. So a process that dies half-way through a write still leaves every earlier one whole. */
#ifndef PP_RANKED_H
#define PP_RANKED_H

#include "recorder/parts/parts.h"
#include "tags.h"

struct pp_ranked {
    uint64_t threshold;            /* the least score that enters */
    struct pp_peak_record **slots; /* highest first, then empty ones */
    uint16_t count;
    uint16_t limit;
    enum pp_peak_kind kind;
};

/* What makes an iteration a job. */
struct pp_visits {
    uint64_t count;
    uint64_t suspended_ns;
    struct pp_visit longest[PP_KEPT_VISITS]; /* in any order; unused ones are zeros */
};

/* All that is known of an iteration that is kept whole. */
struct pp_detail {
    uint32_t row;
    const struct pp_region *region;
    uint64_t iteration;
    uint64_t began;
    uint64_t last_begin;
    const uint64_t *values;
    const char *thread;
    const struct pp_tags *tags;
    const struct pp_part_list *parts;
    const struct pp_visits *visits; /* NULL unless it is a job */
    uint64_t budget;                /* this and the next as in the format */
    uint32_t budget_metric;
    uint16_t flags;
    bool is_stored; /* in another list too, which has counted what it loses */
    /* The rest comes from the host, and may stay empty. */
    uint32_t stack;
    uint32_t thread_id;
    uint64_t ended;
    uint64_t off_cpu_ns;
    const struct pp_evidence *evidence;
    const struct pp_path_node *nodes;
    uint32_t node_count;
    const struct pp_stretch_runs *stretches;
    uint32_t stretch_count;
    uint32_t era;
    uint64_t signature;
    const char *file; /* is removed once no list holds the iteration */
};

/* These two need the lock. */
struct pp_peak_record *pp_slot_create(size_t nodes);
bool pp_ranked_create(struct pp_ranked *list, enum pp_peak_kind kind, uint32_t limit);

void pp_slot_empty(struct pp_peak_record *slot);
void pp_ranked_clear(struct pp_ranked *list);
/* For a `score` that reaches the threshold. `*spare` then holds what was pushed out, if anything
 * was, and is the caller's to empty. Takes the lock if a tree outgrows the slot. */
void pp_ranked_add(struct pp_ranked *list, struct pp_peak_record **spare, uint64_t score,
                   const struct pp_detail *detail);
/* Gives the last `count` slots of `list` to `other`, which has none. Allocates nothing. */
void pp_ranked_share(struct pp_ranked *list, struct pp_ranked *other, uint16_t count);
/* After an add that was cut short, which may have left one slot in two places. Needs the lock. */
void pp_ranked_repair(struct pp_ranked *list);
/* Moves into a list of row `row` those that rank there; `from` is then fit only to be cleared. */
void pp_ranked_fold(struct pp_ranked *into, uint32_t row, struct pp_ranked *from);

#endif
