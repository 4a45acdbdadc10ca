/* SPDX-License-Identifier: MIT */
/* The state of reading one capture, shared by reader.c and the files of records. */
#ifndef REPORT_READING_H
#define REPORT_READING_H

#include "layout.h"
#include "sections.h"
#include "tools/report/symbols/resolver.h"

struct row {
    struct region *region;
    struct thread *thread;
};

struct reading {
    struct sections sections;
    struct format1 *format1;
    struct capture *capture;
    struct resolver *resolver;
    struct pp_process_record *process;
    bool merged;
    uint64_t memory; /* roughly what the model takes so far, with each use of a name written out */
    uint64_t memory_limit;
    /* By section id: */
    GHashTable *regions; /* struct region */
    GHashTable *stacks;  /* struct stack */
    GHashTable *origins; /* struct origin */
    GHashTable *rows;    /* struct row */
    GHashTable *names;   /* the set of each region_key() */
    GHashTable *eras;    /* by struct region: that of its tree */
    const char *folder;  /* of the file, or NULL */
    struct waits_reading *waits;
    struct stretches *stretches;
    GPtrArray *pages;    /* struct pp_tree_record */
    guint peak_number;   /* of the one being read, from 1 */
    GArray *tree_claims; /* struct tree_claim; while this is set, peaks are only sized up */
    /* By number, less their trees: those that got no room, or meanwhile all that claim any. */
    GHashTable *bare_peaks;
    /* Copies from a running process, so that an unsound one is no damage; or NULL. */
    GPtrArray *early_peaks;
};

#define BY_ID(table, id) g_hash_table_lookup(table, GUINT_TO_POINTER(id))

/* What the allocator, a table and a view add to a small item. */
enum { ITEM_OVERHEAD = 128 };

/* False once the model is too large; the reader then refuses the capture. */
static inline bool reading_charge(struct reading *reading, uint64_t bytes)
{
    reading->memory += bytes;
    return reading->memory <= reading->memory_limit;
}

enum capture_depth { WHOLE_CAPTURE, WITHOUT_CODE };

struct input {
    const void *bytes;
    size_t size;
    const char *folder;     /* of the file that is mapped there; else NULL */
    GPtrArray *early_peaks; /* or NULL */
    enum run_state unless_complete;
    enum capture_depth depth;
};

/* reader.c */
struct capture *read_capture(struct input input, const char *sysroot, GError **error);

/* thread_numbers.c */
void renumber_unnamed_threads(struct capture *capture);
/* Sorts them, and tells those of one name apart. */
void number_threads(struct region *region);

/* Each takes one record from layout_conform(), and returns false if it is not sound. */
typedef bool record_reader(struct reading *reading, const void *section);
record_reader read_warning, read_module, read_symbol, read_origin, read_merge, read_region,
    read_stack, read_row, read_histogram, read_caller, read_peak, read_log, read_candidate,
    read_tree_page, read_stretches, read_runs, read_lines;

/* False if the nodes are no tree, or too deep a one. The results stay NULL if there are none, and
 * `lines` unless they were sampled. */
bool read_peak_tree(struct reading *reading, const struct pp_peak_record *record,
                    const struct region *region, GArray **recorded, GHashTable **lines);
/* Joins the pages. */
void read_region_trees(struct reading *reading);

/* wait_records.c */
record_reader read_wait;
/* Adds them to the row's thread. */
void read_intervals(struct reading *reading, const struct pp_row_record *record,
                    struct thread *thread);
/* Around the reading of waits, once the peaks are there. */
void waits_reading_begin(struct reading *reading);
void waits_reading_end(struct reading *reading);

/* wait_records.c. Adds to `size` what a view of it takes. */
const struct trail *read_trail(struct reading *reading, const pp_code *codes, size_t count,
                               uint64_t *size);

/* hazard_records.c */
record_reader read_hazard;
/* The compiler may have made several calls of one. */
void fold_copied_hazards(struct reading *reading);

/* line_records.c */
struct stretches *stretches_new(void);
void stretches_free(struct stretches *stretches);
/* NULL if it has none. */
GHashTable *read_peak_lines(struct reading *reading, const struct pp_peak_record *record,
                            uint64_t cost);
/* Once the runs and the trees are read. */
void read_region_lines(struct reading *reading);

#endif
