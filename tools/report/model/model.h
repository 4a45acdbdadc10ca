/* SPDX-License-Identifier: MIT */
/* A capture, checked and with its names resolved: what every view reads.
 *
 * Each `const char *` and each stack is interned: never NULL unless it says so, never freed, and
 * equal only if the pointers are, across captures too. Strings are the user's raw bytes, so they
 * may hold control characters and invalid UTF-8. Arrays are never NULL. */
#ifndef REPORT_MODEL_H
#define REPORT_MODEL_H

#include <glib.h>

#include "format/format.h"
#include "tools/report/util/basics.h"

struct frame {
    const char *function;
    const char *file; /* NULL if unknown */
    uint64_t line;
};

struct stack {
    size_t count;
    struct frame frames[]; /* innermost first */
};

struct call_figures {
    struct pp_figures figures;
    uint64_t histogram[PP_CALL_BUCKETS]; /* [k]: calls whose cost has k significant bits */
};

enum { MAX_TREE_DEPTH = PP_MAX_TREE_DEPTH + 2 };

/* A call path. Costs are in the primary metric, and total = self + the children's totals. */
struct node {
    const char *function;
    uint64_t total;
    uint64_t self;
    uint64_t calls;                /* 0 in a sampled tree */
    uint64_t samples;              /* with its children; 0 in an exact tree */
    uint64_t iterations;           /* in which the path ran; a region's exact tree only */
    struct call_figures *per_call; /* a region's exact tree only, else NULL */
    GPtrArray *children;           /* struct node, costliest first, with distinct names */
    GHashTable *by_name;           /* private to tree.c */
};

/* Tags as stored. Read them with tags_next(); each key comes once. */
struct tags {
    const uint8_t *bytes;
    size_t size;
};

struct tag {
    enum pp_tag_type type;
    char key[PP_TAG_MAX_LENGTH + 1];
    int64_t integer;
    double real;
    char string[PP_TAG_MAX_LENGTH + 1];
};

struct origin {
    const char *host;
    uint64_t pid;
    int64_t rank; /* negative outside MPI */
};

/* Stored in merged captures. */
enum cause {
    CAUSE_NONE, /* under Valgrind, where the machine plays no part */
    CAUSE_UNKNOWN,
    CAUSE_WORK,
    CAUSE_PREEMPTED,
    CAUSE_BLOCKED,
    CAUSE_PAGE_FAULTS,
    CAUSE_STALLED,
    CAUSE_COUNT
};

/* An iteration kept whole. */
struct peak {
    const struct thread *thread;
    const char *thread_name; /* its own, even if its thread was folded into "(ended threads)" */
    struct origin origin;
    uint64_t iteration;
    uint64_t began;                  /* ns from the start natively; under Valgrind, only an order */
    uint64_t values[PP_MAX_METRICS]; /* [0] is its cost */
    struct tags tags;
    const struct stack *stack; /* may have no frames */
    struct node *tree;         /* or NULL */
    enum cause cause;
    bool has_evidence;
    struct pp_evidence evidence;
    bool mostly_away; /* its cost is time, and nearly all of that was off the CPU */
    bool slowest;     /* its thread's longest in ns, where ns is not the primary metric */
    bool warmup;      /* left out of the region's figures and tree */
    const char *dump; /* callgrind's file, or NULL */
};

struct logged {
    uint64_t iteration;
    uint64_t began;
    struct tags tags;
    uint64_t values[]; /* one for each metric */
};

/* Figures of a set of iterations. */
struct summary {
    struct pp_metric_figures metrics[PP_MAX_METRICS]; /* [0].figures has the count */
    struct pp_figures warmup;
    uint64_t cancelled;
    uint64_t open; /* begun and not ended */
    uint64_t off_cpu_ns;
    uint64_t page_faults;
    uint64_t longest_interval; /* ns from one begin to the next; 0 if unknown */
    uint64_t longest_interval_iteration;
    uint64_t histogram[PP_BUCKETS]; /* of costs: see pp_bucket_low() and pp_percentile() */
};

struct caller {
    const struct stack *stack;
    struct pp_figures figures;
};

/* One region on one thread. */
struct thread {
    const char *name;
    int64_t rank;
    uint32_t ordinal; /* among the region's threads of this rank and name */
    uint32_t serial;
    uint32_t folded; /* how many threads it stands for */
    struct summary summary;
    uint64_t recent_intervals[PP_RECENT_INTERVALS];
    GPtrArray *peaks;     /* struct peak, costliest first */
    GPtrArray *kept;      /* struct peak */
    struct peak *slowest; /* or NULL */
    GPtrArray *log;       /* struct logged, in order of `began` */
};

struct region {
    const char *name;
    uint64_t budgets[PP_MAX_METRICS]; /* or PP_NO_BUDGET */
    struct summary summary;           /* all threads together; the count may be 0 */
    uint64_t typical_interval;        /* ns; 0 if unknown */
    GPtrArray *threads;               /* struct thread, by rank, name and ordinal */
    GPtrArray *callers;               /* struct caller, worst first */
    GPtrArray *peaks;                 /* the threads' peaks, costliest first */
    GPtrArray *kept;                  /* the threads' kept and slowest ones, costliest first */
    struct node *tree;                /* all iterations, or NULL */
};

struct module {
    const char *path;
    const char *build_id; /* in hex; may be empty */
    uint64_t size;        /* with `modified`, identifies a file that has no build-id */
    uint64_t modified;    /* ns since 1970 */
};

/* A function's calls, in a run that had no region. */
struct candidate {
    const char *function;
    uint64_t worst_call;
    struct pp_figures per_call;
};

struct incident {
    uint64_t count;
    const char *region; /* where it first happened, or NULL */
};

/* RUN_UNFINISHED: a copy made before its process ended. */
enum run_state { RUN_COMPLETE, RUN_RUNNING, RUN_DIED, RUN_DAMAGED, RUN_UNFINISHED };

struct capture {
    const char *path;
    const char *program;
    const char *backend;
    const char *engine; /* this and the next four may be empty */
    const char *model;
    const char *valgrind;
    const char *processor;
    const char *libc;
    struct origin origin; /* meaningless if processes > 1 */
    uint64_t processes;
    enum run_state state;
    uint64_t model_digest;
    uint32_t metric_count;               /* at least 1 */
    const char *metrics[PP_MAX_METRICS]; /* [0] is primary */
    uint64_t read_costs[PP_MAX_METRICS];
    uint32_t peak_limit;
    uint32_t log_limit;
    uint32_t sample_hz;
    enum pp_cause_source cause_source;
    struct incident incidents[PP_INCIDENT_SLOTS];
    GPtrArray *notes;      /* const char: the warnings that are stored as text */
    GPtrArray *warnings;   /* const char: all that a view should show, notes included */
    GPtrArray *regions;    /* struct region, by name */
    GPtrArray *modules;    /* struct module; none in a merged capture */
    GPtrArray *candidates; /* struct candidate, largest excess first */
};

/* model.c */
typedef struct capture Capture; /* for g_autoptr */
void capture_free(struct capture *capture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Capture, capture_free)
/* Under Valgrind, where costs do not depend on the machine. */
bool capture_is_deterministic(const struct capture *capture);
/* Whether a function is known only as `library+0xoffset`, or by its address. */
bool is_offset(const char *function);
const struct stack *intern_stack(const struct frame *frames, size_t count);
/* The metric's index, or -1. */
int capture_metric(const struct capture *capture, const char *name);
/* NULL if there is none. */
struct region *capture_region(const struct capture *capture, const char *name);
/* Of costs; `per_mille` 500 is the median. */
uint64_t summary_percentile(const struct summary *summary, unsigned per_mille);
/* The mean of a set without one of its values; 0 if that leaves none. */
double mean_of_others(const struct pp_figures *figures, uint64_t value);
/* How far the worst call stands above the mean of the others. */
double candidate_excess(const struct candidate *candidate);
/* Instructions per cycle, or 0 unless both are counted. */
double peak_ipc(const struct capture *capture, const struct peak *peak);
double region_ipc(const struct capture *capture, const struct region *region);
/* As in JSON: "work", "page_faults" and so on. */
const char *cause_name(enum cause cause);

/* tags.c. Takes the first tag off `rest`; false at the end. */
bool tags_next(struct tags *rest, struct tag *tag);
/* Appends the raw value; a double in its shortest exact form, whatever the locale. */
void tag_append_value(GString *text, const struct tag *tag);

/* The same for all of them: mode=3, name="x". For g_free(). */
char *tags_to_text(struct tags tags);

/* tree.c. `function` is interned; `parent` may be NULL. NULL if there is no such child. */
struct node *node_find(const struct node *parent, const char *function);

#endif
