/* SPDX-License-Identifier: MIT */
/* The capture file, byte for byte. doc/format.md explains it; released layouts only ever grow at
 * the end, and a reader takes a missing tail as zeros. */
#ifndef PP_FORMAT_H
#define PP_FORMAT_H

#include <stdint.h>

#include "figures.h"

#define PP_MAGIC "PEAKPROF"
#define PP_FORMAT_VERSION 1

enum {
    PP_MAX_METRICS = 12,
    PP_METRIC_NAME_SIZE = 128,
    PP_THREAD_NAME_SIZE = 64,
    PP_PEAK_TAG_BYTES = 2048,
    PP_LOG_TAG_BYTES = 192,
    PP_LOG_PAGE_ENTRIES = 256,
    PP_RECENT_INTERVALS = 256,
    PP_TREE_PAGE_NODES = 128,
    PP_CALL_BUCKETS = 40,
    PP_INCIDENT_SLOTS = 32,
    PP_MAX_FRAMES = 128,
    PP_MAX_TREE_DEPTH = 512,
};

struct pp_file_header {
    char magic[8];
    uint32_t version;
    uint32_t packed; /* 1: written whole, and closed by an END section. 0: a live file. */
};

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
};

struct pp_section {
    uint32_t type;
    uint32_t id;          /* how later sections refer to this one; 0 means none */
    uint32_t size;        /* with this header, unpacked; a multiple of 8 */
    uint32_t packed_size; /* the same as stored, or 0 if stored as it is */
    uint32_t sequence;    /* odd while the owner rewrites the section */
    uint32_t checksum;    /* of a packed section */
};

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

enum pp_cause_source { PP_CAUSES_NONE, PP_CAUSES_PERF, PP_CAUSES_RUSAGE };

struct pp_process_record {
    struct pp_section section;
    uint64_t pid;
    uint64_t started; /* clock ticks from boot: tells a process from a later one with its pid */
    int64_t rank;     /* negative outside MPI */
    uint64_t epoch;   /* rows and trees of another epoch were reset */
    uint32_t complete;
    uint32_t metric_count; /* the first metric is primary */
    uint32_t peaks;
    uint32_t log;
    uint32_t sample_hz;
    uint32_t cause_source;
    uint64_t model_digest;
    uint64_t incidents[PP_INCIDENT_SLOTS];
    uint32_t incident_regions[PP_INCIDENT_SLOTS]; /* where each kind first happened */
    uint64_t read_costs[PP_MAX_METRICS];          /* taken out of every iteration */
    char backend[16];
    char engine[16];
    char valgrind[32];
    char processor[64];
    char libc[64];
    char host[80];
    char model[256];
    char program[256];
    char dump_prefix[512];
    char metrics[PP_MAX_METRICS][PP_METRIC_NAME_SIZE];
};

struct pp_warning_record {
    struct pp_section section;
    char text[];
};

struct pp_module_record {
    struct pp_section section;
    uint32_t index;
    uint32_t build_id_size;
    uint8_t build_id[64];
    uint64_t file_size; /* with `modified`, identifies a file that has no build-id */
    uint64_t modified;  /* ns since 1970 */
    char path[];
};

#define PP_NO_BUDGET UINT64_MAX

struct pp_region_record {
    struct pp_section section;
    uint64_t budgets[PP_MAX_METRICS];
    char name[];
};

struct pp_stack_record {
    struct pp_section section;
    uint64_t count;
    pp_code frames[]; /* innermost first; each points inside its call instruction */
};

struct pp_metric_figures {
    struct pp_figures figures;
    uint64_t over_budget;
};

/* In a `thread_serial` other than UINT32_MAX: the thread has no name but "thread-N". */
#define PP_THREAD_UNNAMED 0x80000000U

/* One region on one thread. */
struct pp_row_record {
    struct pp_section section;
    uint32_t region;
    uint32_t origin;
    uint32_t thread_serial; /* rises in the order of the threads' creation */
    uint32_t threads;       /* 1; more where ended threads were folded; 0 while the row is unused */
    char thread[PP_THREAD_NAME_SIZE];
    uint64_t epoch;
    uint64_t begun;
    uint64_t closed;
    uint64_t last_begin;
    uint64_t longest_interval;
    uint64_t longest_interval_iteration;
    /* Everything from here on is forgotten at a reset. */
    uint64_t cancelled;
    uint64_t off_cpu_ns;
    uint64_t page_faults;
    struct pp_figures warmup;
    struct pp_metric_figures metrics[PP_MAX_METRICS];
    uint64_t recent_intervals[PP_RECENT_INTERVALS];
    uint64_t histogram[PP_BUCKETS];
    /* 1 + the bucket of the last iteration, which the histogram gets only with the next; or 0. A
     * store whose address waits for the clock would hold up the program's loads. */
    uint64_t pending_bucket;
};

/* `row` may be another thread's, or damaged. */
PP_INLINE void pp_add_pending_bucket(uint64_t histogram[PP_BUCKETS],
                                     const struct pp_row_record *row)
{
    uint64_t bucket = PP_LOAD(row->pending_bucket) - 1;
    if (bucket < PP_BUCKETS)
        histogram[bucket]++;
}

struct pp_caller_record {
    struct pp_section section;
    uint32_t row;
    uint32_t stack;
    struct pp_figures figures;
};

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
};

/* A tree as an array: node 0 is the root, and a parent comes before its children. */
struct pp_path_node {
    pp_code function;
    uint64_t calls;
    uint64_t total; /* with its children */
    uint32_t parent;
    uint32_t reserved;
};

enum pp_peak_kind {
    PP_PEAK_EMPTY,
    PP_PEAK_COSTLY,
    PP_PEAK_KEPT,
    PP_PEAK_SLOWEST,
    PP_PEAK_ALL_SAMPLES, /* no iteration: the samples of the whole row */
};

enum pp_peak_flag {
    PP_PEAK_HAS_EVIDENCE = 1,
    PP_PEAK_SAMPLED = 2, /* the tree's totals count samples */
    PP_PEAK_WARMUP = 4,  /* merged captures only */
};

/* In a merged capture, the flags from this bit up hold the cause as it was judged. */
enum { PP_PEAK_CAUSE_SHIFT = 8 };

/* Tags lie end to end, each a type byte, two length bytes, the key and the value. Of equal keys
 * the last one holds. */
enum pp_tag_type { PP_TAG_INT = 1, PP_TAG_DOUBLE, PP_TAG_STRING };
enum { PP_TAG_HEADER = 3, PP_TAG_MAX_LENGTH = 255 };

struct pp_peak_record {
    struct pp_section section;
    uint32_t row;
    uint32_t origin;
    uint32_t kind;
    uint32_t flags;
    uint32_t stack;
    uint32_t dump; /* the part number of callgrind's dump */
    uint32_t tag_bytes;
    uint32_t node_count;
    uint64_t iteration;
    uint64_t began; /* ns from the start natively; under Valgrind, only an order */
    char thread[PP_THREAD_NAME_SIZE];
    struct pp_evidence evidence;
    uint64_t values[PP_MAX_METRICS];
    uint8_t tags[PP_PEAK_TAG_BYTES];
    struct pp_path_node nodes[];
};

/* A log entry is an iteration number, `began`, the bytes of tags, one value for each metric, then
 * PP_LOG_TAG_BYTES of tags. */
enum { PP_LOG_ITERATION, PP_LOG_BEGAN, PP_LOG_TAG_SIZE, PP_LOG_VALUES };
#define PP_LOG_ENTRY_WORDS(metrics) (PP_LOG_VALUES + (metrics) + PP_LOG_TAG_BYTES / 8)

struct pp_log_record {
    struct pp_section section;
    uint32_t row;
    uint32_t count;
    uint64_t page; /* orders the pages of a row */
    uint64_t entries[];
};

struct pp_tree_node {
    pp_code function;
    uint32_t parent;     /* counted over all of the region's pages */
    uint32_t index;      /* its own; only the writer needs it */
    uint64_t iterations; /* in which the path ran */
    struct pp_figures per_call;
    uint64_t histogram[PP_CALL_BUCKETS];
};

struct pp_tree_record {
    struct pp_section section;
    uint32_t region;
    uint32_t first;
    uint32_t count;
    uint32_t reserved;
    uint64_t epoch;
    struct pp_tree_node nodes[];
};

/* A name resolved ahead of time, so that the capture outlives its binaries. */
struct pp_symbol_record {
    struct pp_section section;
    uint64_t line;
    char names[]; /* the function, then the file, each ended by a zero */
};

/* The process that a row or peak of a merged capture came from. */
struct pp_origin_record {
    struct pp_section section;
    uint64_t pid;
    int64_t rank;
    char host[80];
};

/* One function's calls, in a run that had no region. */
struct pp_candidate_record {
    struct pp_section section;
    pp_code function;
    uint64_t worst_call;
    struct pp_figures per_call;
};

/* Marks a merged capture. There, a peak's `dump` is the id of a SYMBOL that names the file. */
struct pp_merge_record {
    struct pp_section section;
    uint64_t processes;
};

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "captures are little-endian");
_Static_assert(sizeof(struct pp_section) == 24, "released layout");
_Static_assert(sizeof(struct pp_process_record) == 3400, "released layout");
_Static_assert(sizeof(struct pp_module_record) == 112, "released layout");
_Static_assert(sizeof(struct pp_region_record) == 120, "released layout");
_Static_assert(sizeof(struct pp_row_record) == 33160, "released layout");
_Static_assert(sizeof(struct pp_caller_record) == 80, "released layout");
_Static_assert(sizeof(struct pp_path_node) == 32, "released layout");
_Static_assert(sizeof(struct pp_peak_record) == 2320, "released layout");
_Static_assert(sizeof(struct pp_log_record) == 40, "released layout");
_Static_assert(sizeof(struct pp_tree_node) == 392, "released layout");
_Static_assert(sizeof(struct pp_tree_record) == 48, "released layout");
_Static_assert(sizeof(struct pp_origin_record) == 120, "released layout");
_Static_assert(sizeof(struct pp_candidate_record) == 88, "released layout");

#endif
