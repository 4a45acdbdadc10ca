/* SPDX-License-Identifier: MIT */
/* A capture, checked and with its names resolved: what every view reads.
 *
 * Each `const char *` and each stack is interned: never NULL unless it says so, never freed, and
 * equal only if the pointers are, across captures too. Strings are the user's raw bytes, so they
 * may hold control characters and invalid UTF-8. Arrays are never NULL. */
#ifndef REPORT_MODEL_H
#define REPORT_MODEL_H

#include <glib.h>

#include "format/budgets.h"
#include "format/evidence.h"
#include "format/incident.h"
#include "format/warning.h"
#include "tools/report/util/basics.h"

struct frame {
    const char *function;
    const char *file; /* NULL if unknown */
    uint64_t line;
};

/* Ends the name of an inlined member that the compiler wrote. Its line is only that of its class.
 */
#define IMPLICIT_MEMBER " [implicit]"

/* The node under which other threads' work lies. */
#define WORKERS "[workers]"

struct stack {
    size_t count;
    struct frame frames[]; /* innermost first */
};

struct module {
    const char *path;
    const char *build_id; /* in hex; may be empty */
    uint64_t size;        /* with `modified`, identifies a file that has no build-id */
    uint64_t modified;    /* ns since 1970 */
};

/* A place in code. Like modules, these are interned. */
struct location {
    uint64_t address;            /* in the module's ELF file, or else absolute; 0 if unknown */
    const struct module *module; /* or NULL */
    const char *function;
    /* No part of its identity. These two are for location_frames() alone. */
    const struct stack *frames;
    struct binary *binary;
    /* Private to code.c. */
    const struct stack *bare_frame;
    const struct site *last_site;
};

/* A function as it is called from one place. Interned. */
struct site {
    const struct location *function;
    const struct location *call; /* NULL if unknown */
};

struct call_figures {
    struct pp_figures figures;
    uint64_t nested_total; /* the cost in iterations that lay inside another */
    uint32_t bucket_count; /* further ones are empty */
    uint64_t histogram[];
};

/* The calls whose cost has that many significant bits. */
static inline uint64_t calls_with_bits(const struct call_figures *calls, size_t bits)
{
    return bits < calls->bucket_count ? calls->histogram[bits] : 0;
}

enum { MAX_TREE_DEPTH = PP_MAX_TREE_DEPTH + 2 };

/* A call path. Costs are in the primary metric, and total = self + the children's totals.
 * A tree by name has one child for each function's name. A tree by site has one for each site, in
 * no order, and only the figures that were recorded: no `self`, and no `total` for samples. */
struct node {
    const char *function;
    const struct site *site; /* NULL in a tree by name */
    uint64_t total;
    uint64_t self;
    uint64_t calls;          /* 0 in a sampled tree */
    uint64_t samples;        /* with its children; 0 in an exact tree */
    uint64_t iterations;     /* in which the path ran; a region's exact tree only */
    uint64_t left_out_calls; /* of the typical iteration; likewise */
    uint64_t left_out_total;
    bool inlined;     /* this and the next only in a tree with inlined functions */
    bool collapsed;   /* in a text baseline: what it calls is left out */
    bool apportioned; /* its cost is an estimate, as its caller also ran on other paths */
    const struct call_figures *per_call; /* a region's exact tree only, else NULL */
    GPtrArray *children;                 /* struct node, costliest first */
    GHashTable *by_key;                  /* private to tree.c */
};

/* A node as it was recorded, in an array where a parent comes before its children. */
struct recorded_node {
    const struct site *site;
    uint32_t parent;
    uint64_t total; /* this and the rest as in struct node */
    uint64_t calls;
    uint64_t samples;
    uint64_t iterations;
    uint64_t left_out_calls;
    uint64_t left_out_total;
    const struct call_figures *per_call;
};

/* Most are never shown, so each is made when it is first asked for. */
struct tree_by_name {
    struct node *root; /* or NULL */
    bool is_made;
};

/* One source line, as it was inlined in one place. A table of them goes by `frames`. */
struct line_cost {
    const struct stack *frames;   /* out to the real function */
    const struct location *place; /* of one of its instructions */
    uint64_t cost;                /* samples, in a sampled run */
    uint64_t runs;                /* of its busiest instruction; 0 in a sampled run */
    uint64_t left_out_cost;       /* this and the rest only in a region */
    uint64_t left_out_runs;
    uint64_t iterations; /* in which its commonest stretch ran */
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

/* A process. */
struct origin {
    uint64_t run_id; /* this and the next are 0 if unknown */
    uint64_t process_id;
    const char *host;
    uint64_t pid;
    int64_t rank;        /* negative outside MPI */
    uint64_t epoch;      /* copies from before and after a reset share no iteration */
    uint64_t progress;   /* larger in a later copy */
    uint64_t clock_zero; /* ns since 1970 at which `began` was 0; 0 if unknown */
};

/* Tells processes apart, also those of format 1. */
static inline uint64_t origin_key(const struct origin *origin)
{
    return origin->process_id ? origin->process_id : origin->pid;
}

/* Stored in merged captures. */
enum cause {
    CAUSE_NONE, /* under Valgrind, where the machine plays no part */
    CAUSE_UNKNOWN,
    CAUSE_WORK,
    CAUSE_PREEMPTED,
    CAUSE_BLOCKED,
    CAUSE_PAGE_FAULTS,
    CAUSE_STALLED,
    CAUSE_SUSPENDED, /* a job, with no thread inside */
    CAUSE_COUNT
};

static inline uint64_t time_off_cpu(const struct pp_evidence *evidence)
{
    return pp_evidence_off_cpu(evidence);
}

/* A part of a peak: the iterations of one region that lay directly inside it. */
struct nested {
    const char *region;
    uint64_t count;
    uint64_t cost;
    uint64_t began; /* the first of them */
};

/* An iteration kept whole. */
struct peak {
    const struct thread *thread;
    const char *thread_name; /* its own, even if its thread was folded into "(ended threads)" */
    const char *test_case;   /* empty if the capture does not say; NULL for an interval */
    struct origin origin;
    uint64_t iteration;
    uint64_t began;                  /* ns from the start natively; under Valgrind, only an order */
    uint64_t last_begin;             /* of the iterations inside it */
    uint64_t values[PP_MAX_METRICS]; /* [0] is its cost */
    struct tags tags;
    const struct stack *stack; /* may have no frames */
    GArray *recorded;          /* struct recorded_node, for tree_by_site(); NULL with no tree */
    struct tree_by_name named; /* see peak_tree() */
    GHashTable *lines;         /* struct line_cost, which add up to its cost; or NULL */
    uint64_t signature;        /* as in the format */
    uint64_t occurrences;      /* of a spike, else 0 */
    bool left_out;             /* of the typical iteration, when it was recorded */
    GArray *parts;             /* struct nested, costliest first; NULL if it has none */
    uint32_t omitted_parts;
    uint64_t visit_count; /* 0 unless it is a job */
    uint64_t suspended_ns;
    struct pp_visit visits[PP_KEPT_VISITS]; /* its longest; unused ones are zeros */
    enum cause cause;
    bool has_evidence;
    struct pp_evidence evidence;
    uint64_t ended; /* this and the next as in the format */
    uint32_t thread_id;
    uint32_t record_id; /* while it is read */
    GArray *waits;      /* struct peak_wait, of all kinds, largest first; or NULL */
    bool mostly_away; /* its cost is time, and nearly all of that was off the CPU at no known place
                       */
    bool slowest;     /* its thread's longest in ns, where ns is not the primary metric */
    bool warmup;      /* left out of the region's figures and tree */
    const char *dump; /* callgrind's file, or NULL */
    bool has_budget;
    uint32_t budget_metric;
    uint64_t budget;           /* the one that it took the largest share of */
    struct profile *reference; /* for peak_reference() alone */
};

/* 0 unless its tree is sampled. */
static inline uint64_t peak_samples(const struct peak *peak)
{
    return peak->recorded ? g_array_index(peak->recorded, struct recorded_node, 0).samples : 0;
}

/* Where time is the primary metric. */
static inline uint64_t peak_time_on_cpu(const struct peak *peak)
{
    return less(peak->values[0], time_off_cpu(&peak->evidence) + peak->suspended_ns);
}

struct logged {
    uint64_t process; /* origin_key() */
    uint64_t iteration;
    uint64_t began;
    struct tags tags;
    uint64_t values[]; /* one for each metric */
};

struct bucket {
    unsigned index; /* see pp_bucket_low() */
    uint64_t count;
};

/* Figures of a set of iterations. */
struct summary {
    struct pp_metric_figures metrics[PP_MAX_METRICS]; /* [0].figures has the count */
    struct pp_figures warmup;
    uint64_t cancelled;
    uint64_t open; /* begun and not ended */
    uint64_t off_cpu_ns;
    uint64_t blocked_ns;
    struct pp_evidence in_intervals;
    uint64_t page_faults;
    uint64_t suspended_ns;
    uint64_t nested_cost;      /* of those that lay inside another */
    const char *outer;         /* the region in which all of those lay directly, or NULL */
    uint64_t longest_interval; /* ns from one begin to the next; 0 if unknown */
    uint64_t longest_interval_iteration;
    struct bucket *buckets; /* the histogram of costs: those in use, in order; may be NULL */
    size_t bucket_count;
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
    GPtrArray *spikes;    /* struct peak: the worst of each signature */
    struct peak *slowest; /* or NULL */
    GPtrArray *busiest;   /* struct peak, by time on the CPU */
    /* struct peak: the longest from one begin to that of `iteration`, with its ns as its cost. */
    GPtrArray *intervals;
    GPtrArray *misses; /* struct peak, by their share of their budgets */
    GPtrArray *peers;  /* struct peak: for each size of budget, a usual one that kept it */
    GPtrArray *log;    /* struct logged, in order of `began` */
};

/* The last one also takes all the kinds beyond it, which only a later release knows. */
enum { INCIDENT_SLOTS = 64 };
_Static_assert((int)PP_INCIDENT_KINDS < (int)INCIDENT_SLOTS, "each known kind has a slot");

/* A budget for each unit of a tag. */
struct rate {
    const char *tag; /* NULL if there is none */
    uint64_t parts;  /* as in struct pp_rate */
};

/* What one case has added to a region. */
struct case_figures {
    const char *name;
    struct pp_figures costs;
};

struct region {
    const char *name;
    const char *test_case;            /* empty if it is unknown, or if several were added up */
    GArray *cases;                    /* struct case_figures of those, worst first; or NULL */
    GArray *variants;                 /* struct pp_variant, worst first */
    struct outline *outline;          /* NULL unless it is of a text baseline; see profile.h */
    uint64_t budgets[PP_MAX_METRICS]; /* the last that were set, or PP_NO_BUDGET */
    struct rate rates[PP_MAX_METRICS];
    struct summary summary;    /* all threads together; the count may be 0 */
    uint64_t typical_interval; /* ns; 0 if unknown */
    GPtrArray *threads;        /* struct thread, by rank, name and ordinal */
    GPtrArray *callers;        /* struct caller, worst first */
    GPtrArray *peaks;          /* the threads' peaks, costliest first */
    GPtrArray *kept;           /* the threads' kept and slowest ones, costliest first */
    GPtrArray *busiest;        /* this and the next two: the threads', in their order */
    GPtrArray *misses;
    GPtrArray *intervals;
    GArray *unfinished_waits; /* struct peak_wait, in iterations that never ended; or NULL */
    GPtrArray *hazards;       /* struct hazard */
    GPtrArray *warmup_hazards;
    guint distinct_hazards;             /* when they were last folded */
    struct node *sites;                 /* all iterations by site, or NULL */
    struct tree_by_name named;          /* see region_tree() */
    GHashTable *lines;                  /* struct line_cost: all iterations; or NULL */
    uint64_t lined_iterations;          /* those in `lines` that are not left out */
    struct profile *typical;            /* for region_typical() alone */
    uint64_t incidents[INCIDENT_SLOTS]; /* its share of the capture's; format 1 has none */
    const char *unmeasured_budget;      /* the metric of a budget that was never applied, or NULL */
    uint64_t jobs;                      /* that were begun */
    uint64_t open_jobs;                 /* which belong to no thread */
    GHashTable *part_totals;            /* uint64_t, by the name of the region inside; or NULL */
    bool has_more_parts;                /* than those, which may then be too low */
    guint distinct_callers;             /* when they were last folded */
};

/* The iterations in its figures. `region` may be NULL. */
static inline uint64_t iterations_of(const struct region *region)
{
    return region ? region->summary.metrics[0].figures.count : 0;
}

/* A function's calls, in a run that had no region. */
struct candidate {
    const char *function;
    uint64_t worst_call;
    struct pp_figures per_call;
    const char *within; /* the one whose row stands for it too, or NULL */
    enum pp_phase phase;
};

struct incident {
    uint64_t count;
    const char *region; /* where it first happened, or NULL */
};

struct warning {
    uint32_t code; /* enum pp_warning, or a later release's */
    const char *text;
    const char *region; /* the warning is void if there is one of this name; or NULL */
};

/* RUN_UNFINISHED: a copy made before its process ended. */
enum run_state { RUN_COMPLETE, RUN_RUNNING, RUN_DIED, RUN_DAMAGED, RUN_UNFINISHED };

struct capture {
    const char *path;
    const char *program;
    const char *backend;
    uint32_t abilities;  /* enum pp_ability */
    const char *counter; /* the Valgrind tool; this and the next four may be empty */
    const char *model;
    const char *valgrind;
    const char *processor;
    const char *libc;
    struct origin origin; /* if processes > 1, only a run id that all share */
    uint64_t processes;
    guint case_count; /* in which a region ran, even once they are added up */
    enum run_state state;
    uint64_t model_digest;
    uint32_t metric_count;               /* at least 1 */
    const char *metrics[PP_MAX_METRICS]; /* [0] is primary */
    uint64_t read_costs[PP_MAX_METRICS];
    uint32_t peak_limit;
    uint32_t log_limit;
    uint32_t sample_hz;
    enum pp_cause_source cause_source;
    bool watched;        /* peakprof-run looked for waits */
    uint32_t whose_work; /* enum pp_whose_work */
    struct incident incidents[INCIDENT_SLOTS];
    GPtrArray *origins;         /* struct origin: each process once, as far as they are known */
    GPtrArray *stored_warnings; /* struct warning: those that do not follow from the figures */
    GPtrArray *warnings;        /* const char: all that a view should show */
    GPtrArray *regions;         /* struct region, by name and case */
    GPtrArray *modules;         /* struct module; none in a merged capture */
    GPtrArray *candidates;      /* struct candidate, likeliest first */
    uint64_t memory;            /* roughly what it took to read, in bytes */
    guint distinct_entries;     /* of warnings and candidates, when they were last folded */
};

/* model.c */
typedef struct capture Capture; /* for g_autoptr */
void capture_free(struct capture *capture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Capture, capture_free)
/* Under Valgrind, where costs do not depend on the machine. */
bool capture_is_deterministic(const struct capture *capture);
/* Whether one of its incidents is a reason not to call its count exact. */
bool region_is_in_doubt(const struct region *region);
/* Whether a function is known only as `library+0xoffset`, or by its address. */
bool is_offset(const char *function);
const struct module *intern_module(struct module module);
struct location *intern_location(const struct module *module, uint64_t address,
                                 const char *function);
/* Its function alone, with no file or line. */
const struct stack *function_frame(const struct location *location);
const struct site *intern_site(const struct location *function, const struct location *call);
const struct stack *intern_stack(const struct frame *frames, size_t count);
/* The metric's index, or -1. */
int capture_metric(const struct capture *capture, const char *name);
/* Interned, and equal only for the same two. */
const void *region_key(const char *name, const char *test_case);
/* An iteration whose counter failed is only in its other metrics. `region` may be NULL. */
bool region_has_run(const struct region *region);
void capture_count_incident(struct capture *capture, struct region *region, enum pp_incident kind,
                            uint64_t count);
/* A new array of all that it keeps whole, in any list; its intervals too. */
GPtrArray *thread_all_peaks(const struct thread *thread);
/* The mean of a set without one of its values; 0 if that leaves none. */
double mean_of_others(const struct pp_figures *figures, uint64_t value);
/* How far the worst call stands above the mean of the others. */
double candidate_excess(const struct candidate *candidate);
/* "start-up", "clean-up" or "". */
const char *candidate_phase(const struct candidate *candidate);
/* The last function of the chain that its row stands for, or NULL. */
const char *candidate_innermost(const struct capture *capture, const struct candidate *head);
/* Instructions per cycle, or 0 unless both are counted. */
double peak_ipc(const struct capture *capture, const struct peak *peak);
double region_ipc(const struct capture *capture, const struct region *region);
/* As PEAKPROF_THREADS has it; empty if the capture does not say. */
const char *whose_work_name(const struct capture *capture);
/* As in JSON: "work", "page_faults" and so on. */
const char *cause_name(enum cause cause);

/* order.c. NULL if there is none. The first is of any case, and of one in which it ran if there is
 * such. */
struct region *capture_region(const struct capture *capture, const char *name);
struct region *capture_region_in(const struct capture *capture, const char *name,
                                 const char *test_case);

/* finish.c */
const char *describe_unmeasured_budget(const struct capture *capture, const struct region *region);

/* histogram.c. Of costs; `per_mille` 500 is the median. */
uint64_t summary_percentile(const struct summary *summary, unsigned per_mille);
/* Else it is within 1%. */
bool percentile_is_exact(const struct summary *summary, unsigned per_mille);
void summary_histogram(const struct summary *summary, uint64_t counts[PP_BUCKETS]);

/* parts.c. What a part costs in an iteration that is no peak; NAN if that is not known. */
double typical_part(const struct capture *capture, const struct region *region,
                    const struct peak *peak, const char *part);
/* The part that holds most of what a peak has above the median, or NULL. */
const struct nested *slow_part(const struct capture *capture, const struct region *region,
                               const struct peak *peak);

/* tags.c. Takes the first tag off `rest`; false at the end. */
bool tags_next(struct tags *rest, struct tag *tag);
/* Appends the raw value; a double in its shortest exact form, whatever the locale. */
void tag_append_value(GString *text, const struct tag *tag);

/* The same for all of them: mode=3, name="x". For g_free(). */
char *tags_to_text(struct tags tags);

/* tree.c. In a tree by name. `function` is interned; `parent` may be NULL. NULL if there is no such
 * child. */
struct node *node_find(const struct node *parent, const char *function);
/* By name, or NULL. */
struct node *peak_tree(const struct peak *peak);
struct node *region_tree(const struct region *region);

#endif
