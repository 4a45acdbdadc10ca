/* SPDX-License-Identifier: MIT */
/* The capture file, byte for byte. doc/format.md explains it. A record gains fields at the end of
 * its fixed part, and an array's items at theirs; a reader takes what is missing as zeros. */
#ifndef PP_FORMAT_H
#define PP_FORMAT_H

#include <stdint.h>

#include "figures.h"

#define PP_MAGIC "PEAKPROF"
#define PP_FORMAT_VERSION 2

enum {
    PP_MAX_METRICS = 12,
    PP_METRIC_NAME_SIZE = 128,
    PP_BUDGET_METRIC_SIZE = 32,
    PP_THREAD_NAME_SIZE = 64,
    PP_PEAK_TAG_BYTES = 2048,
    PP_LOG_TAG_BYTES = 192,
    PP_LOG_PAGE_ENTRIES = 256,
    PP_RECENT_INTERVALS = 256,
    PP_TREE_PAGE_NODES = 128,
    PP_RUNS_PAGE_STRETCHES = 64,
    PP_MAX_STRETCHES = 1 << 22,
    PP_CALL_BUCKETS = 40,
    PP_MAX_FRAMES = 128,
    PP_MAX_TREE_DEPTH = 512,
    PP_LONGEST_INTERVALS = 3,
    PP_BUSIEST = 2,
    PP_MAX_PARTS = 64,
    PP_KEPT_VISITS = 4,
    PP_CASE_SIZE = 256,
};

struct pp_file_header {
    char magic[8];
    uint32_t version;
    uint32_t packed; /* 1: written whole, and closed by an END section. 0: a live file. */
};

/* A live file starts with this size, and grows in steps of it. A multiple of every page size. */
enum { PP_LIVE_UNIT = 64 * 1024 };

enum pp_section_type {
    PP_SECTION_PADDING = 1,
    PP_SECTION_END,
    PP_SECTION_PROCESS,
    PP_SECTION_WARNING,
    PP_SECTION_MODULE,
    PP_SECTION_REGION,
    PP_SECTION_STACK,
    PP_SECTION_ROW,
    PP_SECTION_CALLER,
    PP_SECTION_PEAK,
    PP_SECTION_LOG,
    PP_SECTION_TREE,
    PP_SECTION_SYMBOL,
    PP_SECTION_ORIGIN,
    PP_SECTION_CANDIDATE,
    PP_SECTION_MERGE,
    PP_SECTION_HISTOGRAM,
    PP_SECTION_OWNER,
    PP_SECTION_STRETCHES,
    PP_SECTION_RUNS,
    PP_SECTION_LINES,
    PP_SECTION_THREAD,
    PP_SECTION_WAIT,
    PP_SECTION_HAZARD,
    PP_SECTION_TYPES
};

struct pp_section {
    uint16_t type;
    uint16_t fixed_size;  /* of the record's struct, with this header; its arrays lie behind */
    uint32_t id;          /* how later sections refer to this one; 0 means none */
    uint32_t size;        /* with this header, unpacked; a multiple of 8 */
    uint32_t packed_size; /* the same as stored, or 0 if stored as it is */
    uint32_t sequence;    /* odd while the owner rewrites the section */
    uint32_t checksum;    /* of a packed section */
};

/* Items behind a record's fixed part. Text is an array of bytes, with no zero at its end. */
struct pp_array {
    uint32_t offset; /* from the start of the section; a multiple of 8 */
    uint32_t stride;
    uint32_t count;
};

#define PP_ITEMS(record, array) ((void *)((uintptr_t)(record) + (record)->array.offset))

/* Lays out `count` items at the end of a record that takes `*size` bytes so far. */
PP_INLINE struct pp_array pp_array_append(size_t *size, size_t stride, size_t count)
{
    struct pp_array array = {(uint32_t)*size, (uint32_t)stride, (uint32_t)count};
    *size += PP_ROUND_UP(stride * count, 8);
    return array;
}

/* A place in code: the module's index in the top 16 bits, its ELF address below. */
typedef uint64_t pp_code;

enum {
    PP_MODULE_NONE = 0,        /* the address is absolute */
    PP_MODULE_SYMBOL = 0xffff, /* the address is the id of a SYMBOL section */
};
#define PP_CODE(module, address) ((pp_code)(module) << 48 | ((pp_code)(address)&0xffffffffffff))
#define PP_CODE_MODULE(code) ((uint32_t)((code) >> 48))
#define PP_CODE_ADDRESS(code) ((code)&0xffffffffffff)
/* Stands for the paths that did not fit in a tree. */
#define PP_CODE_FOLDED PP_CODE(PP_MODULE_NONE, 1)
/* Stands for the outer frames of a stack that could not be walked to its end. */
#define PP_CODE_UNKNOWN_CALLERS PP_CODE(PP_MODULE_NONE, 2)
/* In a sampled tree, a leaf that is no call: its parent was at the node's `call_site`. */
#define PP_CODE_SAMPLED_AT PP_CODE(PP_MODULE_NONE, 3)
/* In an exact tree, a leaf with no cost: a spin-wait at the node's `call_site` had to wait. */
#define PP_CODE_SPINNING PP_CODE(PP_MODULE_NONE, 4)
/* In a sampled tree, leaves for the time in which no sample can be taken. */
#define PP_CODE_KERNEL PP_CODE(PP_MODULE_NONE, 5)
#define PP_CODE_BLOCKED PP_CODE(PP_MODULE_NONE, 6)
#define PP_CODE_PREEMPTED PP_CODE(PP_MODULE_NONE, 7)
/* In an exact tree, a child of the root: under it lies what other threads did for the iteration. */
#define PP_CODE_WORKERS PP_CODE(PP_MODULE_NONE, 8)
/* The root of a job's tree. */
#define PP_CODE_JOB PP_CODE(PP_MODULE_NONE, 9)
/* In a sampled one, a leaf for the time with no thread inside. */
#define PP_CODE_SUSPENDED PP_CODE(PP_MODULE_NONE, 10)

enum pp_cause_source { PP_CAUSES_NONE, PP_CAUSES_PERF, PP_CAUSES_RUSAGE };

/* What a backend can do. Views go by these, and never by its name. */
enum pp_ability {
    PP_DETERMINISTIC = 1, /* the machine plays no part in its costs */
    PP_EXACT_TREES = 2,   /* each peak has every call that it made */
    PP_FOREIGN_TOOL = 4,  /* another project's tool counted, which `counter` names */
    /* Which hazards it sees. */
    PP_SEES_SYSTEM_CALLS = 8,
    PP_SEES_NAMED_CALLS = 16, /* allocations, locks and exceptions */
    PP_SEES_DENORMALS = 32,
};

/* After the first, in the order of PEAKPROF_THREADS' choices. */
enum pp_whose_work { PP_WORK_UNSTATED, PP_WORK_AUTO, PP_WORK_OWN, PP_WORK_ALL };

struct pp_metric {
    uint64_t read_cost; /* taken out of every iteration */
    char name[PP_METRIC_NAME_SIZE];
};

struct pp_incident_count {
    uint64_t count;
    uint32_t first_region;
    uint32_t unused;
};

#define PP_PERF_MAP_PATH "/tmp/perf-%llu.map"
enum pp_perf_map_state { PP_PERF_MAP_ABSENT, PP_PERF_MAP_OWN, PP_PERF_MAP_FOREIGN };
enum { PP_PERF_MAP_DIGESTED = 4096 };

/* The process's perf map, as it was when the capture was opened, dumped or finished. */
struct pp_perf_map_note {
    uint64_t time;  /* ns since 1970; 0 if nobody looked */
    uint64_t start; /* the bytes before are an earlier process's */
    uint64_t size;
    uint64_t digest; /* pp_hash_text() of its last PP_PERF_MAP_DIGESTED bytes */
    uint32_t state;
    uint32_t user;
};

struct pp_process_record {
    struct pp_section section;
    uint64_t run_id;     /* shared by the processes of one run; 0 if unknown */
    uint64_t process_id; /* of no other process, on any machine; 0 if unknown */
    uint64_t pid;
    uint64_t started; /* clock ticks from boot: tells a process from a later one with its pid */
    int64_t rank;     /* negative outside MPI */
    uint64_t epoch;   /* rows and trees of another epoch were reset */
    uint64_t model_digest;
    uint32_t complete;
    uint32_t abilities;
    uint32_t peaks;
    uint32_t log;
    uint32_t sample_hz;
    uint32_t cause_source;
    struct pp_array metrics;   /* struct pp_metric; the first is primary */
    struct pp_array incidents; /* struct pp_incident_count, by kind; the regions' are in them */
    char backend[16];
    char counter[16]; /* the Valgrind tool, if any */
    char valgrind[32];
    char processor[64];
    char libc[64];
    char host[80];
    char model[256];
    char program[256];
    uint64_t clock_zero; /* ns since 1970 at which `began` was 0; 0 if unknown */
    struct pp_perf_map_note perf_map;
    uint64_t clock_origin; /* in ticks of the timestamp counter, or else of CLOCK_MONOTONIC */
    uint64_t ns_per_tick;  /* times 2^64; 0 where the counter is not used */
    uint32_t watched;      /* in a merged capture: peakprof-run looked for waits */
    uint32_t whose_work;   /* enum pp_whose_work */
    char test_case[PP_CASE_SIZE]; /* empty in a merged capture, whose regions have their own */
    uint64_t variant;             /* pp_case_variant(); 0 if it has none */
};

enum pp_owner_state { PP_OWNER_RUNS, PP_OWNER_EXITED, PP_OWNER_DIED };

/* Whose file this is: the second section of a capture that a run has put at its output path. */
struct pp_owner_record {
    struct pp_section section;
    uint64_t run_id; /* these five as in the process record, or those of peakprof-run */
    uint64_t process_id;
    uint64_t pid;
    uint64_t started;
    int64_t rank;
    uint64_t began;      /* ns since 1970 */
    uint64_t seen;       /* the last time at which it is known to have run */
    uint64_t place;      /* a hash of the boot, the root folder and the live folder */
    uint64_t asked_name; /* a hash of the file name that the run asked for */
    uint64_t live_size;  /* the bytes of the live file that are in use */
    uint32_t state;      /* enum pp_owner_state */
    uint16_t run_is_named;
    uint16_t has_path;      /* `output_file` is final */
    char live_file[4096];   /* empty in the last copy */
    char output_file[4096]; /* only in the live file */
};

struct pp_warning_record {
    struct pp_section section;
    uint32_t code;          /* enum pp_warning */
    struct pp_array text;   /* the details, for people */
    struct pp_array region; /* a name: the warning is void if the capture has that region */
    uint32_t unused;
};

struct pp_module_record {
    struct pp_section section;
    uint64_t file_size; /* with `modified`, identifies a file that has no build-id */
    uint64_t modified;  /* ns since 1970 */
    uint32_t index;
    struct pp_array build_id;
    struct pp_array path;
    struct pp_array exports; /* of a file that was gone already: its functions, as in a perf map */
};

#define PP_NO_BUDGET UINT64_MAX

enum { PP_RATE_PARTS = 1000000 };

/* A budget for each unit of a tag. */
struct pp_rate {
    uint64_t parts; /* PP_RATE_PARTS make one of the metric's units */
    char tag[256];  /* empty if the metric has no such budget */
};

struct pp_variant {
    uint64_t digest;
    uint64_t worst; /* of the processes that have it */
};

struct pp_region_record {
    struct pp_section section;
    struct pp_array name;
    struct pp_array budgets;   /* uint64_t, by metric; one that is missing is PP_NO_BUDGET */
    struct pp_array incidents; /* uint64_t, by kind */
    uint32_t unused;
    char unmeasured_budget[PP_BUDGET_METRIC_SIZE]; /* the metric of one that was never applied */
    uint64_t jobs_begun; /* those still open are neither dropped nor ended in a row */
    uint64_t jobs_dropped;
    struct pp_array rates;     /* struct pp_rate, by metric; or none */
    struct pp_array test_case; /* in a merged capture, which has a region for each case */
    struct pp_array variants;  /* struct pp_variant; likewise */
    uint32_t unused_too;
};

struct pp_stack_record {
    struct pp_section section;
    struct pp_array frames; /* pp_code, innermost first; each points inside its call instruction */
    uint32_t unused;
};

/* The budgets that iterations were judged by. All zeros is the empty set. */
struct pp_budget_figures {
    uint64_t count;
    uint64_t inverted_min;
    uint64_t max;
    uint64_t sum;
    uint64_t tightest_value; /* these two of the iteration that took the largest share */
    uint64_t tightest_budget;
};

struct pp_metric_figures {
    struct pp_figures figures;
    uint64_t over_budget;
    struct pp_budget_figures budgets;
};

/* In a `thread_serial` other than UINT32_MAX: the thread has no name but "thread-N". */
#define PP_THREAD_UNNAMED 0x80000000U

#define PP_SEVERAL_REGIONS UINT32_MAX

/* What the kernel did to the thread during one iteration. */
struct pp_evidence {
    uint64_t preempted_ns;
    uint64_t blocked_ns;
    uint32_t preemptions;
    uint32_t blocks;
    uint32_t page_faults;
    uint32_t huge_page_faults;
    uint32_t migrations;
    uint32_t lost_switches; /* counted, but their records were overwritten */
    uint64_t lost_ns;       /* off the CPU in those, either blocked or preempted */
};

/* From one begin of a region to the next. */
struct pp_interval {
    uint64_t ns; /* 0 if unused */
    uint64_t ended;
    uint64_t iteration; /* the one that began then */
    struct pp_evidence evidence;
};

/* What the iterations of one region cost directly inside those of a row. */
struct pp_part_total {
    uint32_t region; /* 0 if unused */
    uint32_t unused;
    uint64_t cost;
};

/* One region on one thread. */
struct pp_row_record {
    struct pp_section section;
    uint32_t region;
    uint32_t origin;
    uint32_t thread_serial; /* rises in the order of the threads' creation */
    uint32_t threads;       /* 1; more where ended threads were folded; 0 while the row is unused */
    char thread[PP_THREAD_NAME_SIZE];
    struct pp_array metrics;          /* struct pp_metric_figures */
    struct pp_array recent_intervals; /* uint64_t ns from begin to begin, in any order; or 0 */
    uint64_t epoch;
    uint64_t begun;
    uint64_t closed;
    uint64_t last_begin;
    /* Everything from here on is forgotten at a reset. */
    uint64_t longest_interval;
    uint64_t longest_interval_iteration;
    /* 1 + the bucket of the last iteration, which the histogram gets only with the next; or 0. A
     * store whose address waits for the clock would hold up the program's loads. */
    uint64_t pending_bucket;
    uint64_t cancelled;
    uint64_t off_cpu_ns;
    uint64_t page_faults;
    struct pp_figures warmup;
    uint64_t nested_cost;  /* of the iterations that lay inside another */
    uint32_t outer_region; /* in which those lay directly; or 0, or PP_SEVERAL_REGIONS */
    uint32_t unused;
    uint64_t blocked_ns;     /* of `off_cpu_ns` */
    uint64_t interval_floor; /* the least of `longest_intervals`; only the writer needs it */
    struct pp_evidence in_intervals;                            /* all of them together */
    struct pp_interval longest_intervals[PP_LONGEST_INTERVALS]; /* in any order */
    uint64_t suspended_ns;                                      /* of the jobs that it counts */
    /* The next four outlast a reset. */
    uint64_t jobs_ended;
    uint64_t last_entry;   /* into a job that had begun earlier, as `last_begin` */
    uint64_t open_visits;  /* how many jobs the thread is inside */
    struct pp_array parts; /* struct pp_part_total */
    uint32_t has_more_parts;
};

enum { PP_BLOCK_BUCKETS = 1 << PP_BUCKET_BITS };

/* Bucket `first + i` has `counts[i] << shift` iterations, added up over all of a row's blocks. */
struct pp_histogram_block {
    uint16_t first; /* a multiple of PP_BLOCK_BUCKETS */
    uint16_t shift; /* 0, or 32 for the upper halves of large counts */
    uint32_t counts[PP_BLOCK_BUCKETS];
};

/* Of a row's primary metric; a row may have several. */
struct pp_histogram_record {
    struct pp_section section;
    uint32_t row;
    struct pp_array blocks; /* struct pp_histogram_block */
};

struct pp_caller_record {
    struct pp_section section;
    uint32_t row;
    uint32_t stack;
    struct pp_figures figures;
};

/* A tree as an array: node 0 is the root, and a parent comes before its children. Siblings may
 * have one function, called from different places. */
struct pp_path_node {
    pp_code function;
    pp_code call_site; /* inside the call instruction; 0 if unknown */
    uint64_t calls;    /* 0 in a sampled tree */
    uint64_t total;    /* with its children */
    uint32_t parent;
    uint32_t unused;
};

/* Instructions that run together: from a jump's target to the next exit. */
struct pp_stretch {
    pp_code start;
    pp_code function; /* where that starts, for code with no symbol */
    uint32_t number;
    uint32_t step_count; /* the next ones in the record's `steps` */
};

struct pp_stretch_step {
    uint16_t offset; /* of the instruction, from the stretch's start */
    uint16_t begins; /* 0: only a further cost of an instruction, such as a cache miss */
    uint32_t price;  /* for each run, in parts of the primary metric's unit */
};

struct pp_stretches_record {
    struct pp_section section;
    uint64_t divisor;          /* parts in a unit */
    struct pp_array stretches; /* struct pp_stretch */
    struct pp_array steps;     /* struct pp_stretch_step */
};

/* Runs are added modulo 2^64: a call into peakprof is taken back by a run of -1. */
struct pp_stretch_runs {
    uint64_t stretch;
    uint64_t runs;
};

struct pp_stretch_totals {
    uint64_t runs;
    uint64_t left_out_runs; /* of those, the ones that the typical iteration leaves out */
    uint64_t iterations;
    uint64_t last_iteration; /* only the writer needs it */
};

/* Over all of a region's iterations. Item i is of stretch number `first + i`. */
struct pp_runs_record {
    struct pp_section section;
    uint64_t epoch;
    uint32_t region;
    uint32_t first;
    struct pp_array totals; /* struct pp_stretch_totals */
    uint32_t unused;
};

/* What a merged capture has in place of stretches. */
struct pp_line {
    pp_code place; /* a SYMBOL with its frames */
    uint64_t cost; /* samples, if it was sampled */
    uint64_t runs;
    uint64_t left_out_cost; /* this and the rest only in a region */
    uint64_t left_out_runs;
    uint64_t iterations;
};

struct pp_lines_record {
    struct pp_section section;
    uint64_t typical_iterations; /* that were counted by line, and not left out */
    uint32_t region;
    struct pp_array lines; /* struct pp_line */
};

enum pp_peak_kind {
    PP_PEAK_EMPTY,
    PP_PEAK_COSTLY,
    PP_PEAK_KEPT,
    PP_PEAK_SLOWEST,
    PP_PEAK_ALL_SAMPLES, /* no iteration: the samples of the whole row */
    PP_PEAK_SPIKE,       /* the worst with its `signature` */
    PP_PEAK_BUSIEST,     /* by time on the CPU */
    PP_PEAK_INTERVAL,    /* in a merged capture, in place of a row's `longest_intervals` */
    PP_PEAK_MISS,        /* by its share of its budget, which it passed */
    PP_PEAK_PEER,        /* a usual one among those that kept a budget of about this size */
    PP_PEAK_KINDS
};

/* The `signature` of the costliest iteration that looked ordinary at its end. */
enum { PP_LOOKED_ORDINARY = 1 };
/* The `era` of an iteration that is no part of the typical one. */
#define PP_LEFT_OUT UINT32_MAX

enum pp_peak_flag {
    PP_PEAK_SAMPLED = 1, /* the tree's totals count samples */
    PP_PEAK_WARMUP = 2,  /* left out of the row's figures */
};

/* Tags lie end to end, each a type byte, two length bytes, the key and the value. Of equal keys
 * the last one holds. */
enum pp_tag_type { PP_TAG_INT = 1, PP_TAG_DOUBLE, PP_TAG_STRING };
enum { PP_TAG_HEADER = 3, PP_TAG_MAX_LENGTH = 255 };

/* In place of a value other than the primary one and ns, whose counter failed. */
#define PP_NO_VALUE UINT64_MAX

/* The iterations of one region that lay directly inside another iteration. */
struct pp_part {
    uint32_t region;
    uint32_t unused;
    uint64_t count;
    uint64_t cost;
    uint64_t began; /* the first of them */
};

/* A time that one thread spent inside a job, on the clock of `began`. */
struct pp_visit {
    uint64_t began;
    uint64_t ended;
    uint32_t thread_id; /* the kernel's */
    uint32_t unused;
};

/* An iteration kept whole. */
struct pp_peak_record {
    struct pp_section section;
    uint32_t row;
    uint32_t origin;
    uint16_t kind;
    uint16_t flags;
    uint32_t stack;
    uint64_t iteration;
    uint64_t began; /* ns from the start natively; under Valgrind, only an order */
    uint64_t score; /* by which its kind is ranked; only the writer needs it */
    char thread[PP_THREAD_NAME_SIZE];
    struct pp_array values;   /* uint64_t, by metric */
    struct pp_array evidence; /* one struct pp_evidence, or none */
    struct pp_array tags;
    struct pp_array nodes;     /* struct pp_path_node */
    struct pp_array file;      /* the path of another tool's profile of this iteration */
    uint32_t cause;            /* as it was judged, in a merged capture */
    uint64_t signature;        /* a digest of the code that held its excess; 0 if it had none */
    uint64_t occurrences;      /* of a spike: the row's iterations with that signature */
    uint32_t era;              /* it is part of the typical iteration while its tree has this era */
    struct pp_array stretches; /* struct pp_stretch_runs */
    struct pp_array lines;     /* struct pp_line */
    uint32_t unused;
    uint64_t last_begin;    /* `began` of the last iteration inside this one, or else its own */
    uint64_t ended;         /* as `began`, natively; pauses lie in between too */
    uint32_t thread_id;     /* the kernel's; 0 if unknown, or for a job */
    uint32_t omitted_parts; /* the cheapest, for lack of room */
    struct pp_array parts;  /* struct pp_part */
    struct pp_array visits; /* struct pp_visit: a job's longest; unused ones are zeros */
    uint64_t visit_count;   /* 0 unless it is a job */
    uint64_t suspended_ns;  /* of its ns, the time with no thread inside */
    uint64_t budget;        /* the one that it took the largest share of */
    uint32_t budget_metric; /* 1 + the index of that one's metric; 0 if it had none */
    uint32_t unused_too;
};

struct pp_log_entry {
    uint64_t iteration;
    uint64_t began;
    uint64_t tag_bytes;
};

/* Item i of `values` and of `tags` belongs to entry i. */
struct pp_log_record {
    struct pp_section section;
    uint64_t page; /* orders the pages of a row */
    uint32_t row;
    struct pp_array entries; /* struct pp_log_entry */
    struct pp_array values;  /* each a uint64_t for every metric */
    struct pp_array tags;    /* each the room for one entry's tags */
    uint64_t process;        /* in a merged capture: the entries' process id, or else pid */
};

struct pp_tree_node {
    pp_code function;
    pp_code call_site;
    uint32_t parent; /* counted over all of the region's pages */
    uint32_t index;  /* its own; only the writer needs it */
    /* In which the path ran. Of the nodes with one path of functions, one counts each iteration. */
    uint64_t iterations;
    struct pp_figures per_call;
    uint64_t histogram[PP_CALL_BUCKETS];
    /* Of those calls, the ones that the typical iteration leaves out. */
    uint64_t left_out_calls;
    uint64_t left_out_total;
    uint64_t nested_total; /* its cost in iterations that lay inside another */
};

struct pp_tree_record {
    struct pp_section section;
    uint64_t epoch;
    uint32_t region;
    uint32_t first;
    struct pp_array nodes; /* struct pp_tree_node */
    uint32_t era;          /* in the first page; rises when the typical iteration is begun anew */
};

/* A name resolved ahead of time, so that the capture outlives its binaries. */
struct pp_symbol_record {
    struct pp_section section;
    pp_code code; /* the place that it names; 0 if unknown */
    uint64_t line;
    struct pp_array function;
    struct pp_array file;
    struct pp_array frames; /* of a call site: pp_code of earlier SYMBOLs, inlined ones first */
    uint32_t unused;
};

/* A process of a merged capture; its rows and peaks refer to it. */
struct pp_origin_record {
    struct pp_section section;
    uint64_t run_id;
    uint64_t process_id;
    uint64_t pid;
    int64_t rank;
    char host[80];
    uint64_t epoch;
    uint64_t progress; /* larger in a later copy of the process */
    uint64_t clock_zero;
};

/* When a function's worst call was, beside the program's main loops. */
enum pp_phase { PP_PHASE_RUNNING, PP_PHASE_START_UP, PP_PHASE_CLEAN_UP };

/* One function's calls, in a run that had no region. */
struct pp_candidate_record {
    struct pp_section section;
    pp_code function;
    uint64_t worst_call;
    struct pp_figures per_call;
    pp_code within; /* the caller whose worst call is the same spike, or 0 */
    uint64_t phase;
};

/* A thread that measures natively, for whoever watches the live file. */
struct pp_thread_record {
    struct pp_section section;
    uint32_t thread_id; /* 0 while the record is unused */
    uint32_t paused;
    char name[PP_THREAD_NAME_SIZE]; /* empty unless the program has given it one */
};

enum pp_wait_kind {
    PP_WAIT_BLOCKED,
    PP_WAIT_WOKEN, /* the rest of a wait: it was over, but the thread had no core yet */
    PP_WAIT_PREEMPTED,
    PP_WAIT_FAULTS, /* no wait, but `amount` page faults at one place */
    PP_WAIT_KERNEL, /* no wait, but time in the kernel, in steps of PP_KERNEL_TIME_STEP */
    PP_WAIT_KINDS
};

enum { PP_KERNEL_TIME_STEP = 10000000 };

enum pp_wait_flag {
    PP_WAIT_ESTIMATED = 1,  /* its start or its end was not seen */
    PP_WAIT_UNFINISHED = 2, /* in an iteration of `region` that never ended */
    PP_WAIT_TOTAL = 4,      /* all those at one place in the iterations of `region` */
    PP_WAIT_FOR_MUTEX = 8,
    PP_WAIT_FOR_THREAD = 16, /* to end */
    PP_WAIT_IN_PAUSE = 32,
};

/* A time in which a thread was off the CPU, as seen from outside its process. */
struct pp_wait_record {
    struct pp_section section;
    uint32_t peak;   /* in a merged capture; else `thread_id` and `seen` tell whose it is */
    uint32_t region; /* with PP_WAIT_UNFINISHED or PP_WAIT_TOTAL */
    uint16_t kind;
    uint16_t flags;
    uint32_t thread_id;
    uint64_t seen;         /* a moment in it, on the clock of a peak's `began` */
    uint64_t amount;       /* ns, or faults */
    uint64_t in_intervals; /* of a total: the amount from begin to begin */
    uint64_t usual;        /* in a merged capture: the amount at this place in a mean iteration */
    struct pp_array syscall;
    struct pp_array file;
    struct pp_array frames;       /* pp_code, innermost first */
    struct pp_array other_thread; /* the name of the holder, or of the rival */
    struct pp_array other_syscall;
    struct pp_array other_frames;
    uint32_t other_id; /* that thread's, if it measures */
    uint32_t unused;
    uint64_t other_ns; /* for which the rival ran */
};

enum pp_hazard_kind {
    PP_HAZARD_ALLOCATION,
    PP_HAZARD_LOCK,
    PP_HAZARD_SYSCALL,
    PP_HAZARD_EXCEPTION,
    PP_HAZARD_DENORMAL,
    PP_HAZARD_KINDS
};

/* Something that may take long one day, at one place in a region. */
struct pp_hazard_record {
    struct pp_section section;
    uint64_t epoch;
    uint64_t count;
    uint64_t iterations;
    uint64_t first_iteration;
    uint32_t region;
    uint16_t kind;
    uint16_t is_warmup;
    struct pp_array name;
    struct pp_array frames; /* pp_code, as in a stack; none for all places past the limit */
    uint32_t inner_frames;  /* how many reach out to the function that holds the region */
    uint32_t unused;
};

/* Marks a merged capture. */
struct pp_merge_record {
    struct pp_section section;
    uint64_t processes;
};

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "captures are little-endian");

/* The same on 32-bit and 64-bit machines. */
#define PP_PIN_SIZE(name, size) _Static_assert(sizeof(struct name) == (size), "a released layout")
PP_PIN_SIZE(pp_section, 24);
PP_PIN_SIZE(pp_array, 12);
PP_PIN_SIZE(pp_metric, 136);
PP_PIN_SIZE(pp_incident_count, 16);
PP_PIN_SIZE(pp_process_record, 1248);
PP_PIN_SIZE(pp_owner_record, 8304);
PP_PIN_SIZE(pp_warning_record, 56);
PP_PIN_SIZE(pp_module_record, 80);
PP_PIN_SIZE(pp_variant, 16);
PP_PIN_SIZE(pp_region_record, 152);
PP_PIN_SIZE(pp_rate, 264);
PP_PIN_SIZE(pp_stack_record, 40);
PP_PIN_SIZE(pp_metric_figures, 104);
PP_PIN_SIZE(pp_row_record, 600);
PP_PIN_SIZE(pp_histogram_block, 260);
PP_PIN_SIZE(pp_histogram_record, 40);
PP_PIN_SIZE(pp_caller_record, 80);
PP_PIN_SIZE(pp_evidence, 48);
PP_PIN_SIZE(pp_path_node, 40);
PP_PIN_SIZE(pp_peak_record, 320);
PP_PIN_SIZE(pp_part_total, 16);
PP_PIN_SIZE(pp_part, 32);
PP_PIN_SIZE(pp_visit, 24);
PP_PIN_SIZE(pp_stretch, 24);
PP_PIN_SIZE(pp_stretch_step, 8);
PP_PIN_SIZE(pp_stretches_record, 56);
PP_PIN_SIZE(pp_stretch_runs, 16);
PP_PIN_SIZE(pp_stretch_totals, 32);
PP_PIN_SIZE(pp_runs_record, 56);
PP_PIN_SIZE(pp_line, 48);
PP_PIN_SIZE(pp_lines_record, 48);
PP_PIN_SIZE(pp_log_entry, 24);
PP_PIN_SIZE(pp_log_record, 80);
PP_PIN_SIZE(pp_tree_node, 424);
PP_PIN_SIZE(pp_tree_record, 56);
PP_PIN_SIZE(pp_symbol_record, 80);
PP_PIN_SIZE(pp_origin_record, 160);
PP_PIN_SIZE(pp_candidate_record, 104);
PP_PIN_SIZE(pp_interval, 72);
PP_PIN_SIZE(pp_thread_record, 96);
PP_PIN_SIZE(pp_wait_record, 160);
PP_PIN_SIZE(pp_hazard_record, 96);
PP_PIN_SIZE(pp_merge_record, 32);

#endif
