/* SPDX-License-Identifier: MIT */
/* The iterations that one thread is inside. The host reads the counters and drives it:
 *
 *   begin:  pp_recorder_prepare, pp_recorder_begin, then fill in `start`
 *   end:    pp_recorder_match, then pp_recorder_end or pp_recorder_drop
 */
#ifndef PP_RECORDER_H
#define PP_RECORDER_H

#include "base/host.h"
#include "recorder/capture/session.h"
#include "row.h"

enum { PP_MAX_DEPTH = 256 };
/* The `region` of a thread's visit to a job, which no plain end matches. */
#define PP_VISIT (UINT32_MAX - 1)
/* In a `place`, marks the address of a scope's variable. */
enum { PP_SCOPE = 1 };

/* An open iteration. It belongs to no thread but while one has entered it. */
struct pp_iteration {
    struct pp_row *row;
    uint64_t number;
    uint64_t began;
    uint32_t region;
    uint32_t caller;
    void *attachment; /* the host's, or NULL */
    uintptr_t place;  /* the stack pointer at its begin, or its scope; 0 if unknown */
    struct pp_part_node *parts;
    /* While a thread is inside. Its unused objects hang inward of its top one, ready to begin. */
    struct pp_iteration *outer;
    struct pp_iteration *inner;
    uint32_t tag_scope;
    /* Iterations dropped right inside this one, whose ends are still to come, and a filter of
     * their regions. */
    uint32_t dropped;
    uint64_t dropped_regions;
    uintptr_t has_limits; /* a word, as a quick end tests it together with pointers */
    uint64_t start[PP_MAX_METRICS];
    struct pp_iteration *holder; /* what it lay in before it was lifted; else NULL */
    bool doubtful;               /* an end may have been taken for another's */
    /* Of a visit. The whole job, as it ends, is one with no `job`. */
    bool is_first_visit;
    uint32_t further_entries;
    uint32_t brought_tags; /* the bytes at `tag_scope` that earlier visits set */
    struct pp_job *job;
    uint64_t handle;
    struct pp_limits limits;
};

struct pp_recorder;

/* The host's part in the end of the top iteration. */
struct pp_recorder_hooks {
    /* It is to be kept whole. */
    void (*describe)(struct pp_recorder *recorder, struct pp_detail *detail);
    /* These two are called only with an attachment; the first, only past the warm-up. */
    void (*count)(struct pp_iteration *iteration);
    void (*release)(struct pp_recorder *recorder, void *attachment);
    /* May be NULL. Is called when `count` will be, before all else; sets `era`, `signature` and
     * `off_cpu_ns`. */
    void (*judge)(struct pp_iteration *iteration, struct pp_detail *detail);
};

struct pp_recorder {
    struct pp_iteration *top; /* `outside` when nothing is open */
    const struct pp_recorder_hooks *hooks;
    struct pp_peak_record *spare_slot;
    uint64_t spare_process; /* the id of the process that made it */
    struct pp_row *own_rows;
    uint32_t serial;
    uint32_t pool_used;
    bool ranking; /* slots are changing places */
    char name[PP_THREAD_NAME_SIZE];
    struct pp_job *spare_job;
    /* Is told of a visit that was dropped. */
    void (*abandon_job)(struct pp_recorder *recorder, struct pp_job *job);
    struct pp_iteration outside;
    struct pp_iteration pool[PP_MAX_DEPTH];
    struct pp_tags tags;
    struct pp_part_pool part_pool;
    /* These two are of the iteration that is ending; a job fills them in beforehand. */
    struct pp_part_list listed_parts;
    struct pp_visits visits;
    struct pp_row *rows[PP_MAX_REGIONS + 1];
};

/* From the innermost outwards. */
#define PP_FOR_EACH_OPEN(iteration, recorder)                                                      \
    for (struct pp_iteration * (iteration) = (recorder)->top; (iteration)->outer;                  \
         (iteration) = (iteration)->outer)

/* `recorder` is zeroed or retired. Serial 0 is the main thread; a NULL `name` is made from it. */
void pp_recorder_init(struct pp_recorder *recorder, const struct pp_recorder_hooks *hooks,
                      uint32_t serial, const char *name);
void pp_recorder_rename(struct pp_recorder *recorder, const char *name);
/* The thread has ended; its figures stay. */
void pp_recorder_retire(struct pp_recorder *recorder);
/* In the child of a fork: the open iterations are the parent's, so their ends do nothing. */
void pp_recorder_forget(struct pp_recorder *recorder);

/* A call was cut short by a jump out of a signal handler: drops the top iteration, which it may
 * have been about, and mends what it may have left half-written. Takes the lock. */
void pp_recorder_repair(struct pp_recorder *recorder);

/* The thread's row, created if need be; NULL if the region cannot be measured. */
struct pp_row *pp_recorder_row(struct pp_recorder *recorder, uint32_t region);
/* Makes sure that an iteration can begin, and returns its row, or NULL. */
struct pp_row *pp_recorder_prepare(struct pp_recorder *recorder, uint32_t region);
/* The iteration that an end of `region` means, made the top one; NULL if there is none. */
struct pp_iteration *pp_recorder_match(struct pp_recorder *recorder, uint32_t region);
/* Takes the top iteration off the thread, still open; the tags that were set inside expire. */
struct pp_iteration *pp_recorder_leave(struct pp_recorder *recorder);
/* Makes an iteration that was left the top one, on any thread. */
void pp_recorder_enter(struct pp_recorder *recorder, struct pp_iteration *iteration);
/* Like pp_recorder_leave, but the unused object `spare` takes its place. */
void pp_recorder_swap_top(struct pp_recorder *recorder, struct pp_iteration *spare);
/* The reverse, after pp_recorder_prepare; returns the unused object that it replaces. */
struct pp_iteration *pp_recorder_swap_in(struct pp_recorder *recorder,
                                         struct pp_iteration *iteration);
/* Makes an open iteration the top one, with its tags: visits need not nest. */
void pp_recorder_lift(struct pp_recorder *recorder, struct pp_iteration *iteration);
/* Leaves the top iteration unrecorded. */
void pp_recorder_close(struct pp_recorder *recorder);
/* pp_recorder_end_quickly for one with parts, where there is only one metric. */
bool pp_recorder_end_with_parts(struct pp_recorder *recorder, uint64_t cost);
/* Records the top iteration and leaves it; true if it passed the thread's maximum. `keep` keeps it
 * whole whatever its cost. Any value may be PP_NO_VALUE, and the others still count. */
bool pp_recorder_end(struct pp_recorder *recorder, const uint64_t *values, bool keep);
/* Leaves the top iteration unrecorded, and counts it. */
void pp_recorder_drop(struct pp_recorder *recorder, enum pp_incident reason);
void pp_recorder_cancel(struct pp_recorder *recorder, uint32_t region);

PP_INLINE bool pp_recorder_is_inside(const struct pp_recorder *recorder)
{
    return recorder->top->outer != NULL;
}

PP_INLINE uint64_t pp_region_filter_bit(uint32_t region)
{
    return (uint64_t)1 << region % 64;
}

/* Whether the end of one that was dropped right inside it may be still to come. */
PP_INLINE bool pp_iteration_has_dropped(const struct pp_iteration *iteration, uint32_t region)
{
    return iteration->dropped && iteration->dropped_regions & pp_region_filter_bit(region);
}

/* What it lies directly in, which has no row if that is nothing. */
PP_INLINE struct pp_iteration *pp_iteration_holder(const struct pp_iteration *iteration)
{
    return iteration->holder ? iteration->holder : iteration->outer;
}

/* Opens an iteration and enters it; the top one has an `inner`. */
PP_INLINE struct pp_iteration *pp_recorder_begin(struct pp_recorder *recorder, uint32_t region,
                                                 struct pp_row *row)
{
    struct pp_iteration *iteration = recorder->top->inner;
    uint64_t number = row->record->head.begun;
    iteration->number = number;
    iteration->row = row;
    iteration->region = region;
    iteration->tag_scope = recorder->tags.used;
    if (PP_UNLIKELY(PP_LOAD(pp_session.has_had_budget)) && PP_LOAD(row->region->has_had_budget)) {
        iteration->has_limits = true;
        pp_region_read_budgets(row->region, &iteration->limits);
    }
    PP_STORE(row->record->head.begun, number + 1);
    __atomic_signal_fence(__ATOMIC_RELEASE); /* for pp_recorder_repair */
    recorder->top = iteration;
    return iteration;
}

/* Notes the time of a begin, and the interval that it ends. True if that was a long one, whose
 * ranking took a while: the iteration's `start` is then to be read again. */
PP_INLINE bool pp_iteration_note_time(struct pp_iteration *iteration, uint64_t ns)
{
    iteration->began = ns;
    /* With no call, as this counts in the iteration. */
    if (PP_UNLIKELY(iteration->number < iteration->row->first_interval)) {
        iteration->row->record->head.last_begin = ns;
        return false;
    }
    return PP_UNLIKELY(!pp_row_note_begin_quickly(iteration->row, iteration->number, ns)) &&
           pp_row_note_begin(iteration->row, iteration->number, ns);
}

/* For the top iteration, with no attachment and nothing dropped inside it. */
PP_INLINE void pp_recorder_pop(struct pp_recorder *recorder, const struct pp_iteration *iteration,
                               struct pp_row_section *record)
{
    recorder->top = iteration->outer;
    recorder->tags.used = iteration->tag_scope;
    record->head.closed++;
}

/* Whether no list wants it, it has no parts or budget, and nothing has happened to it or to its
 * row. */
PP_INLINE bool pp_iteration_is_ordinary(const struct pp_iteration *iteration,
                                        const uint64_t *values, uint32_t metric_count)
{
    const struct pp_row *row = iteration->row;
    return PP_LIKELY(!((uintptr_t)iteration->attachment | (uintptr_t)iteration->parts |
                       iteration->has_limits | iteration->dropped)) &&
           PP_LIKELY(values[0] < row->peaks.least_threshold) &&
           (metric_count == 1 || values[metric_count - 1] < row->peaks.slowest.threshold) &&
           PP_LIKELY(row->record->head.epoch == PP_LOAD(pp_session.epoch));
}

/* pp_recorder_end for an iteration that needs only to be counted, as most do; else false.
 * Without `may_be_nested` it needs fewer registers. */
PP_INLINE bool pp_recorder_end_quickly(struct pp_recorder *recorder, const uint64_t *values,
                                       uint32_t metric_count, bool may_be_nested)
{
    const struct pp_iteration *iteration = recorder->top;
    struct pp_row *row = iteration->row;
    struct pp_row_section *record = row->record;
    struct pp_iteration *outer = may_be_nested && iteration->outer->row ? iteration->outer : NULL;
    if (PP_UNLIKELY(!pp_iteration_is_ordinary(iteration, values, metric_count)) ||
        PP_UNLIKELY(iteration->number >= PP_LOAD(row->next_special)) ||
        PP_UNLIKELY(!may_be_nested && iteration->outer->row) ||
        PP_UNLIKELY(outer && !pp_parts_can_add_at_home(&outer->parts, &row->as_part)) ||
        PP_UNLIKELY(!pp_histogram_add_quickly(&row->histogram, record->head.pending_bucket)))
        return false;
    if (outer) {
        pp_row_count_nested(&record->head, outer->row->record->head.region, values[0]);
        pp_parts_count(&row->as_part.node, &outer->parts, record->head.region, iteration->began,
                       values[0]);
    }
    pp_row_note_bucket(record, values[0]);
    for (uint32_t i = 0; i < metric_count; i++)
        pp_figures_add(&record->metrics[i].figures, values[i]);
    pp_recorder_pop(recorder, iteration, record);
    return true;
}

PP_INLINE void pp_recorder_tag(struct pp_recorder *recorder, const char *key, enum pp_tag_type type,
                               const void *value)
{
    const struct pp_iteration *top = recorder->top;
    pp_tags_set(&recorder->tags, top->tag_scope + top->brought_tags, key, type, value,
                top->row ? top->row->region : NULL);
}

#endif
