/* SPDX-License-Identifier: MIT */
#include "format1.h"

#include <string.h>

#include "base/text.h"
#include "format/warning.h"
#include "format1_records.h"
#include "layout.h"
#include "tools/report/util/hashing.h"
#include "tools/report/util/intern.h"

/* What later sections lean on. */
struct format1 {
    bool merged;
    uint32_t metrics;
    const char *dump_prefix;
    GHashTable *symbols; /* the function, by id */
    GHashTable *warmups; /* a row's count of warm-up iterations, by id */
};

#define TAIL_BYTES(old) ((old)->section.size - sizeof(*(old)))
#define ADD_FIELD(record, array, text, room) ADD_ITEMS(record, array, text, strnlen(text, room))
#define COPY_FIELD(record, old, field) PP_COPY((record)->field, INTERN_ARRAY((old)->field))

struct format1 *format1_new(void)
{
    struct format1 *file = g_new(struct format1, 1);
    *file = (struct format1){.symbols = table_by_id(NULL), .warmups = table_by_id(g_free)};
    return file;
}

void format1_free(struct format1 *file)
{
    g_hash_table_unref(file->symbols);
    g_hash_table_unref(file->warmups);
    g_free(file);
}

static uint32_t abilities_of(const struct pp_process_record *record)
{
    bool own_tool = strcmp(record->counter, "peakprof") == 0;
    return (strcmp(record->backend, "valgrind") == 0 ? PP_DETERMINISTIC : 0U) |
           (own_tool ? PP_EXACT_TREES : 0U) |
           (record->counter[0] && !own_tool ? PP_FOREIGN_TOOL : 0U);
}

/* The same each time that the file is read. A merged capture has lost the start. */
static uint64_t process_id_of(const struct pp_process_record *record)
{
    if (!record->started)
        return 0;
    uint64_t host = pp_hash_text(pp_span_of(record->host));
    return pp_hash_step(pp_hash_step(host, record->pid), record->started) | 1;
}

static void *migrate_process(struct format1 *file, const void *section)
{
    const struct old_process *old = section;
    if (old->metric_count > OLD_METRICS)
        return NULL;
    file->metrics = old->metric_count;
    file->dump_prefix = INTERN_ARRAY(old->dump_prefix);
    struct pp_process_record *record = record_new(PP_SECTION_PROCESS);
    record->pid = old->pid;
    record->started = old->started;
    record->rank = old->rank;
    record->epoch = old->epoch;
    record->model_digest = old->model_digest;
    record->complete = old->complete;
    record->peaks = old->peaks;
    record->log = old->log;
    record->sample_hz = old->sample_hz;
    record->cause_source = old->cause_source;
    COPY_FIELD(record, old, backend);
    PP_COPY(record->counter, INTERN_ARRAY(old->engine));
    COPY_FIELD(record, old, valgrind);
    COPY_FIELD(record, old, processor);
    COPY_FIELD(record, old, libc);
    COPY_FIELD(record, old, host);
    COPY_FIELD(record, old, model);
    COPY_FIELD(record, old, program);
    record->abilities = abilities_of(record);
    record->process_id = process_id_of(record);
    struct pp_metric metrics[OLD_METRICS] = {0};
    for (size_t i = 0; i < old->metric_count; i++) {
        metrics[i].read_cost = old->read_costs[i];
        PP_COPY(metrics[i].name, INTERN_ARRAY(old->metrics[i]));
    }
    ADD_ITEMS(record, metrics, metrics, old->metric_count);
    struct pp_incident_count incidents[PP_COUNT(old->incidents)];
    for (size_t i = 0; i < PP_COUNT(incidents); i++)
        incidents[i] = (struct pp_incident_count){.count = old->incidents[i],
                                                  .first_region = old->incident_regions[i]};
    return ADD_ITEMS(record, incidents, incidents, PP_COUNT(incidents));
}

/* Format 1 has no codes. A text that is not listed keeps PP_WARNING_OTHER, which stops the gate. */
static enum pp_warning code_of(const char *text)
{
    static const struct {
        const char *pattern;
        enum pp_warning code;
    } known[] = {
        {"PEAKPROF_BUDGET names *", PP_WARNING_UNUSED_BUDGET},
        {"PEAKPROF_BUDGET*", PP_WARNING_BUDGET},
        {"PEAKPROF_KEEP*", PP_WARNING_DETAIL_SETTING},
        {"PEAKPROF_PEAKS=*", PP_WARNING_DETAIL_SETTING},
        {"PEAKPROF_LOG=*", PP_WARNING_DETAIL_SETTING},
        {"PEAKPROF_QUIET=*", PP_WARNING_DETAIL_SETTING},
        {"PEAKPROF_CALLERS=*", PP_WARNING_DETAIL_SETTING},
        {"PEAKPROF_CAUSES=*", PP_WARNING_DETAIL_SETTING},
        {"PEAKPROF_OUTPUT=*", PP_WARNING_DETAIL_SETTING},
        {"PEAKPROF_SAMPLE_HZ*", PP_WARNING_NO_SAMPLES},
        {"PAPI cannot count cycles here *", PP_WARNING_NO_CYCLES},
        {"PAPI cannot count instructions (*", PP_WARNING_COUNTER},
        {"the cause of peaks is unknown *", PP_WARNING_NO_CAUSES},
        {"cannot link * to the live capture *", PP_WARNING_OUTPUT},
        {"cannot keep the live capture *", PP_WARNING_OUTPUT},
        {"cannot write the capture *", PP_WARNING_OUTPUT},
        {"incomplete: *", PP_WARNING_INCOMPLETE},
        {"left out as half-written: *", PP_WARNING_INCOMPLETE},
        {"*, so its code shows as offsets. *", PP_WARNING_MISSING_BINARY},
        {"*the merged runs *", PP_WARNING_UNLIKE_RUNS},
    };
    for (size_t i = 0; i < PP_COUNT(known); i++)
        if (g_pattern_match_simple(known[i].pattern, text))
            return known[i].code;
    return PP_WARNING_OTHER;
}

static void *migrate_warning(struct format1 *file, const void *section)
{
    (void)file;
    const struct pp_section *old = section;
    struct pp_warning_record *record = record_new(PP_SECTION_WARNING);
    g_autofree char *text = g_strndup((const char *)(old + 1), old->size - sizeof(*old));
    record->code = code_of(text);
    const char *open = strchr(text, '"');
    const char *close = strrchr(text, '"');
    if (record->code == PP_WARNING_UNUSED_BUDGET && open != close)
        ADD_FIELD(record, region, open + 1, (size_t)(close - open - 1));
    return ADD_FIELD(record, text, (const char *)(old + 1), old->size - sizeof(*old));
}

static void *migrate_module(struct format1 *file, const void *section)
{
    (void)file;
    const struct old_module *old = section;
    if (old->build_id_size > sizeof(old->build_id))
        return NULL;
    struct pp_module_record *record = record_new(PP_SECTION_MODULE);
    record->file_size = old->file_size;
    record->modified = old->modified;
    record->index = old->index;
    ADD_ITEMS(record, build_id, old->build_id, old->build_id_size);
    return ADD_FIELD(record, path, old->path, TAIL_BYTES(old));
}

/* Its incidents were not counted apart from the process's. */
static void *migrate_region(struct format1 *file, const void *section)
{
    (void)file;
    const struct old_region *old = section;
    struct pp_region_record *record = record_new(PP_SECTION_REGION);
    ADD_FIELD(record, name, old->name, TAIL_BYTES(old));
    return ADD_ITEMS(record, budgets, old->budgets, OLD_METRICS);
}

static void *migrate_stack(struct format1 *file, const void *section)
{
    (void)file;
    const struct old_stack *old = section;
    if (old->count > TAIL_BYTES(old) / sizeof(old->frames[0]))
        return NULL;
    struct pp_stack_record *record = record_new(PP_SECTION_STACK);
    return ADD_ITEMS(record, frames, old->frames, (size_t)old->count);
}

static void *migrate_row(struct format1 *file, const void *section)
{
    const struct old_row *old = section;
    g_hash_table_insert(file->warmups, GUINT_TO_POINTER(old->section.id),
                        g_memdup2(&old->warmup.count, sizeof(old->warmup.count)));
    struct pp_row_record *record = record_new(PP_SECTION_ROW);
    record->region = old->region;
    record->origin = old->origin;
    record->thread_serial = old->thread_serial;
    record->threads = old->threads;
    COPY_FIELD(record, old, thread);
    record->epoch = old->epoch;
    record->begun = old->begun;
    record->closed = old->closed;
    record->last_begin = old->last_begin;
    record->longest_interval = old->longest_interval;
    record->longest_interval_iteration = old->longest_interval_iteration;
    record->pending_bucket = old->pending_bucket;
    record->cancelled = old->cancelled;
    record->off_cpu_ns = old->off_cpu_ns;
    record->page_faults = old->page_faults;
    record->warmup = old->warmup;
    ADD_ITEMS(record, metrics, old->metrics, file->metrics);
    return ADD_ITEMS(record, recent_intervals, old->recent_intervals,
                     PP_COUNT(old->recent_intervals));
}

static void *migrate_caller(struct format1 *file, const void *section)
{
    (void)file;
    const struct old_caller *old = section;
    struct pp_caller_record *record = record_new(PP_SECTION_CALLER);
    record->row = old->row;
    record->stack = old->stack;
    record->figures = old->figures;
    return record;
}

static bool is_warmup(const struct format1 *file, const struct old_peak *old)
{
    if (file->merged)
        return old->flags & OLD_WARMUP;
    const uint64_t *count = g_hash_table_lookup(file->warmups, GUINT_TO_POINTER(old->row));
    return old->kind == PP_PEAK_KEPT && count && old->iteration < *count;
}

/* NULL if there is none. */
static const char *dump_of(const struct format1 *file, uint32_t dump)
{
    if (dump && file->merged)
        return g_hash_table_lookup(file->symbols, GUINT_TO_POINTER(dump));
    return dump && file->dump_prefix[0] ? intern_format("%s.%u", file->dump_prefix, dump) : NULL;
}

static void *migrate_peak(struct format1 *file, const void *section)
{
    const struct old_peak *old = section;
    if (old->kind == PP_PEAK_EMPTY)
        return record_new(PP_SECTION_PEAK);
    if (old->tag_bytes > sizeof(old->tags) ||
        old->node_count > TAIL_BYTES(old) / sizeof(old->nodes[0]))
        return NULL;
    struct pp_peak_record *record = record_new(PP_SECTION_PEAK);
    record->row = old->row;
    record->origin = old->origin;
    record->kind = (uint16_t)MIN(old->kind, UINT16_MAX);
    record->flags = (uint16_t)((old->flags & OLD_SAMPLED ? PP_PEAK_SAMPLED : 0) |
                               (is_warmup(file, old) ? PP_PEAK_WARMUP : 0));
    record->stack = old->stack;
    record->iteration = old->iteration;
    record->began = old->began;
    record->cause = old->flags >> OLD_CAUSE_SHIFT;
    COPY_FIELD(record, old, thread);
    ADD_ITEMS(record, values, old->values, file->metrics);
    ADD_ITEMS(record, evidence, &old->evidence, old->flags & OLD_HAS_EVIDENCE ? 1 : 0);
    ADD_ITEMS(record, tags, old->tags, old->tag_bytes);
    const char *dump = dump_of(file, old->dump);
    if (dump)
        ADD_TEXT(record, file, dump);
    ADD_ZEROS(record, nodes, sizeof(struct pp_path_node), old->node_count);
    struct pp_path_node *nodes = PP_ITEMS(record, nodes);
    for (size_t i = 0; i < old->node_count; i++)
        nodes[i] = (struct pp_path_node){.function = old->nodes[i].function,
                                         .calls = old->nodes[i].calls,
                                         .total = old->nodes[i].total,
                                         .parent = old->nodes[i].parent};
    return record;
}

static void *migrate_log(struct format1 *file, const void *section)
{
    const struct old_log *old = section;
    size_t metrics = file->metrics;
    size_t words = OLD_LOG_HEAD_WORDS + metrics + OLD_LOG_TAG_BYTES / 8;
    if (old->count > TAIL_BYTES(old) / 8 / words)
        return NULL;
    size_t room = 0;
    for (size_t i = 0; i < old->count; i++)
        room = MAX(room, (size_t)MIN(old->entries[i * words + 2], OLD_LOG_TAG_BYTES));
    struct pp_log_record *record = record_new(PP_SECTION_LOG);
    record->page = old->page;
    record->row = old->row;
    ADD_ZEROS(record, entries, sizeof(struct pp_log_entry), old->count);
    ADD_ZEROS(record, values, metrics * 8, old->count);
    ADD_ZEROS(record, tags, room, old->count);
    struct pp_log_entry *entries = PP_ITEMS(record, entries);
    uint64_t *values = PP_ITEMS(record, values);
    uint8_t *tags = PP_ITEMS(record, tags);
    for (size_t i = 0; i < old->count; i++) {
        const uint64_t *entry = old->entries + i * words;
        entries[i] =
            (struct pp_log_entry){.iteration = entry[0], .began = entry[1], .tag_bytes = entry[2]};
        memcpy(values + i * metrics, entry + OLD_LOG_HEAD_WORDS, metrics * 8);
        memcpy(tags + i * room, entry + OLD_LOG_HEAD_WORDS + metrics, room);
    }
    return record;
}

static void *migrate_tree(struct format1 *file, const void *section)
{
    (void)file;
    const struct old_tree *old = section;
    if (old->count > TAIL_BYTES(old) / sizeof(old->nodes[0]))
        return NULL;
    struct pp_tree_record *record = record_new(PP_SECTION_TREE);
    record->epoch = old->epoch;
    record->region = old->region;
    record->first = old->first;
    ADD_ZEROS(record, nodes, sizeof(struct pp_tree_node), old->count);
    struct pp_tree_node *nodes = PP_ITEMS(record, nodes);
    for (size_t i = 0; i < old->count; i++) {
        nodes[i].function = old->nodes[i].function;
        nodes[i].parent = old->nodes[i].parent;
        nodes[i].iterations = old->nodes[i].iterations;
        nodes[i].per_call = old->nodes[i].per_call;
        memcpy(nodes[i].histogram, old->nodes[i].histogram, sizeof(old->nodes[i].histogram));
    }
    return record;
}

static void *migrate_symbol(struct format1 *file, const void *section)
{
    const struct old_symbol *old = section;
    size_t room = TAIL_BYTES(old);
    struct pp_symbol_record *record = record_new(PP_SECTION_SYMBOL);
    record->line = old->line;
    ADD_FIELD(record, function, old->names, room);
    size_t used = MIN(record->function.count + (size_t)1, room);
    g_hash_table_insert(file->symbols, GUINT_TO_POINTER(old->section.id),
                        (void *)INTERN_TEXT(record, function));
    return ADD_FIELD(record, file, old->names + used, room - used);
}

static void *migrate_origin(struct format1 *file, const void *section)
{
    (void)file;
    const struct old_origin *old = section;
    struct pp_origin_record *record = record_new(PP_SECTION_ORIGIN);
    record->pid = old->pid;
    record->rank = old->rank;
    COPY_FIELD(record, old, host);
    return record;
}

static void *migrate_candidate(struct format1 *file, const void *section)
{
    (void)file;
    const struct old_candidate *old = section;
    struct pp_candidate_record *record = record_new(PP_SECTION_CANDIDATE);
    record->function = old->function;
    record->worst_call = old->worst_call;
    record->per_call = old->per_call;
    return record;
}

static void *migrate_merge(struct format1 *file, const void *section)
{
    file->merged = true;
    struct pp_merge_record *record = record_new(PP_SECTION_MERGE);
    record->processes = ((const struct old_merge *)section)->processes;
    return record;
}

static const struct migration {
    uint32_t fixed_size;
    void *(*migrate)(struct format1 *file, const void *section);
} migrations[PP_SECTION_MERGE + 1] = {
    [PP_SECTION_WARNING] = {sizeof(struct pp_section), migrate_warning},
    [PP_SECTION_PROCESS] = {sizeof(struct old_process), migrate_process},
    [PP_SECTION_MODULE] = {sizeof(struct old_module), migrate_module},
    [PP_SECTION_REGION] = {sizeof(struct old_region), migrate_region},
    [PP_SECTION_STACK] = {sizeof(struct old_stack), migrate_stack},
    [PP_SECTION_ROW] = {sizeof(struct old_row), migrate_row},
    [PP_SECTION_CALLER] = {sizeof(struct old_caller), migrate_caller},
    [PP_SECTION_PEAK] = {sizeof(struct old_peak), migrate_peak},
    [PP_SECTION_LOG] = {sizeof(struct old_log), migrate_log},
    [PP_SECTION_TREE] = {sizeof(struct old_tree), migrate_tree},
    [PP_SECTION_SYMBOL] = {sizeof(struct old_symbol), migrate_symbol},
    [PP_SECTION_ORIGIN] = {sizeof(struct old_origin), migrate_origin},
    [PP_SECTION_CANDIDATE] = {sizeof(struct old_candidate), migrate_candidate},
    [PP_SECTION_MERGE] = {sizeof(struct old_merge), migrate_merge},
};

size_t format1_migrate(struct format1 *file, enum pp_section_type type, struct pp_section *section,
                       struct pp_section *records[FORMAT1_MOST_RECORDS])
{
    const struct migration *migration = &migrations[type];
    uint32_t size = section->size;
    section->size = MAX(size, migration->fixed_size);
    g_autofree struct pp_section *old = g_realloc(section, section->size);
    memset((char *)old + size, 0, old->size - size);
    records[0] = migration->migrate(file, old);
    if (!records[0])
        return 0;
    records[0]->id = old->id;
    if (type != PP_SECTION_ROW)
        return 1;
    records[1] = &histogram_record_new(old->id, ((const struct old_row *)old)->histogram)->section;
    return 2;
}
