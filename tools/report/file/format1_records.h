/* SPDX-License-Identifier: MIT */
/* Format 1 as it was released; nothing here ever changes. Its sections have a 32-bit type where
 * format 2 has `type` and `fixed_size`, and a reader takes a missing tail as zeros. */
#ifndef REPORT_FORMAT1_RECORDS_H
#define REPORT_FORMAT1_RECORDS_H

#include "format/format.h"

enum {
    OLD_METRICS = 12,
    /* A log entry: its iteration, `began` and bytes of tags, a word for each metric, then tags. */
    OLD_LOG_HEAD_WORDS = 3,
    OLD_LOG_TAG_BYTES = 192,
    /* A peak's flags; the last two only in a merged capture. */
    OLD_HAS_EVIDENCE = 1,
    OLD_SAMPLED = 2,
    OLD_WARMUP = 4,
    OLD_CAUSE_SHIFT = 8,
};

struct old_process {
    struct pp_section section;
    uint64_t pid;
    uint64_t started;
    int64_t rank;
    uint64_t epoch;
    uint32_t complete;
    uint32_t metric_count;
    uint32_t peaks;
    uint32_t log;
    uint32_t sample_hz;
    uint32_t cause_source;
    uint64_t model_digest;
    uint64_t incidents[32];
    uint32_t incident_regions[32];
    uint64_t read_costs[OLD_METRICS];
    char backend[16];
    char engine[16];
    char valgrind[32];
    char processor[64];
    char libc[64];
    char host[80];
    char model[256];
    char program[256];
    char dump_prefix[512];
    char metrics[OLD_METRICS][128];
};

struct old_module {
    struct pp_section section;
    uint32_t index;
    uint32_t build_id_size;
    uint8_t build_id[64];
    uint64_t file_size;
    uint64_t modified;
    char path[];
};

struct old_region {
    struct pp_section section;
    uint64_t budgets[OLD_METRICS];
    char name[];
};

struct old_stack {
    struct pp_section section;
    uint64_t count;
    pp_code frames[];
};

struct old_metric_figures {
    struct pp_figures figures;
    uint64_t over_budget;
};

struct old_row {
    struct pp_section section;
    uint32_t region;
    uint32_t origin;
    uint32_t thread_serial;
    uint32_t threads;
    char thread[64];
    uint64_t epoch;
    uint64_t begun;
    uint64_t closed;
    uint64_t last_begin;
    uint64_t longest_interval;
    uint64_t longest_interval_iteration;
    uint64_t cancelled;
    uint64_t off_cpu_ns;
    uint64_t page_faults;
    struct pp_figures warmup;
    struct old_metric_figures metrics[OLD_METRICS];
    uint64_t recent_intervals[256];
    uint64_t histogram[3776];
    uint64_t pending_bucket;
};

struct old_caller {
    struct pp_section section;
    uint32_t row;
    uint32_t stack;
    struct pp_figures figures;
};

struct old_evidence {
    uint64_t preempted_ns;
    uint64_t blocked_ns;
    uint32_t preemptions;
    uint32_t blocks;
    uint32_t page_faults;
    uint32_t huge_page_faults;
    uint32_t migrations;
    uint32_t lost_switches;
};

struct old_path_node {
    pp_code function;
    uint64_t calls;
    uint64_t total;
    uint32_t parent;
    uint32_t reserved;
};

struct old_peak {
    struct pp_section section;
    uint32_t row;
    uint32_t origin;
    uint32_t kind;
    uint32_t flags;
    uint32_t stack;
    uint32_t dump; /* callgrind's part number; when merged, a SYMBOL that names the file */
    uint32_t tag_bytes;
    uint32_t node_count;
    uint64_t iteration;
    uint64_t began;
    char thread[64];
    struct old_evidence evidence;
    uint64_t values[OLD_METRICS];
    uint8_t tags[2048];
    struct old_path_node nodes[];
};

struct old_log {
    struct pp_section section;
    uint32_t row;
    uint32_t count;
    uint64_t page;
    uint64_t entries[];
};

struct old_tree_node {
    pp_code function;
    uint32_t parent;
    uint32_t index;
    uint64_t iterations;
    struct pp_figures per_call;
    uint64_t histogram[40];
};

struct old_tree {
    struct pp_section section;
    uint32_t region;
    uint32_t first;
    uint32_t count;
    uint32_t reserved;
    uint64_t epoch;
    struct old_tree_node nodes[];
};

struct old_symbol {
    struct pp_section section;
    uint64_t line;
    char names[]; /* the function, then the file, each ended by a zero */
};

struct old_origin {
    struct pp_section section;
    uint64_t pid;
    int64_t rank;
    char host[80];
};

struct old_candidate {
    struct pp_section section;
    pp_code function;
    uint64_t worst_call;
    struct pp_figures per_call;
};

struct old_merge {
    struct pp_section section;
    uint64_t processes;
};

_Static_assert(sizeof(struct old_process) == 3400, "a released layout");
_Static_assert(sizeof(struct old_module) == 112, "a released layout");
_Static_assert(sizeof(struct old_region) == 120, "a released layout");
_Static_assert(sizeof(struct old_row) == 33160, "a released layout");
_Static_assert(sizeof(struct old_caller) == 80, "a released layout");
_Static_assert(sizeof(struct old_path_node) == 32, "a released layout");
_Static_assert(sizeof(struct old_peak) == 2320, "a released layout");
_Static_assert(sizeof(struct old_log) == 40, "a released layout");
_Static_assert(sizeof(struct old_tree_node) == 392, "a released layout");
_Static_assert(sizeof(struct old_tree) == 48, "a released layout");
_Static_assert(sizeof(struct old_origin) == 120, "a released layout");
_Static_assert(sizeof(struct old_candidate) == 88, "a released layout");

#endif
