/* SPDX-License-Identifier: MIT */
/* A model as a packed capture, with names in place of addresses. */
#include <string.h>

#include "base/text.h"
#include "capture_file.h"
#include "format/pack.h"
#include "tools/report/util/intern.h"

struct writer {
    const struct capture *capture;
    GString *bytes;
    uint32_t last_id;
    /* The ids of what is written already: */
    GHashTable *symbols; /* by the stack of that one frame */
    GHashTable *stacks;
    GHashTable *origins; /* by an interned description */
    GHashTable *regions; /* by name */
};

#define NEW_RECORD(type, kind, tail) ((type *)new_record(kind, sizeof(type) + (tail)))

static void *new_record(enum pp_section_type type, size_t size)
{
    size = PP_ROUND_UP(size, 8);
    struct pp_section *section = g_malloc0(size);
    section->type = type;
    section->size = (uint32_t)size;
    return section;
}

/* Takes the record, and returns its id. */
static uint32_t emit(struct writer *writer, void *record)
{
    struct pp_section *section = record;
    struct pp_section *packed = g_malloc(PP_PACKED_BOUND((size_t)section->size));
    section->id = ++writer->last_id;
    pp_section_pack(packed, section);
    g_string_append_len(writer->bytes, (const char *)packed, packed->packed_size);
    g_free(packed);
    g_free(section);
    return writer->last_id;
}

static uint32_t id_of(GHashTable *table, const void *key)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(table, key));
}

static uint32_t emit_once(struct writer *writer, GHashTable *table, const void *key, void *record)
{
    uint32_t id = emit(writer, record);
    g_hash_table_insert(table, (void *)key, GUINT_TO_POINTER(id));
    return id;
}

static pp_code write_frame(struct writer *writer, const struct frame *frame)
{
    const struct stack *key = intern_stack(frame, 1);
    uint32_t id = id_of(writer->symbols, key);
    if (!id) {
        const char *file = frame->file ? frame->file : "";
        size_t function_size = strlen(frame->function) + 1;
        size_t file_size = strlen(file) + 1;
        struct pp_symbol_record *record =
            NEW_RECORD(struct pp_symbol_record, PP_SECTION_SYMBOL, function_size + file_size);
        record->line = frame->line;
        memcpy(record->names, frame->function, function_size);
        memcpy(record->names + function_size, file, file_size);
        id = emit_once(writer, writer->symbols, key, record);
    }
    return PP_CODE(PP_MODULE_SYMBOL, id);
}

static pp_code write_name(struct writer *writer, const char *name)
{
    return write_frame(writer, &(struct frame){.function = name});
}

static uint32_t write_stack(struct writer *writer, const struct stack *stack)
{
    uint32_t id = id_of(writer->stacks, stack);
    if (id || stack->count == 0)
        return id;
    struct pp_stack_record *record =
        NEW_RECORD(struct pp_stack_record, PP_SECTION_STACK, stack->count * sizeof(pp_code));
    record->count = stack->count;
    for (size_t i = 0; i < stack->count; i++)
        record->frames[i] = write_frame(writer, &stack->frames[i]);
    return emit_once(writer, writer->stacks, stack, record);
}

static uint32_t write_origin(struct writer *writer, const struct origin *origin)
{
    const char *key = intern_format("%" G_GUINT64_FORMAT " %" G_GINT64_FORMAT " %s", origin->pid,
                                    origin->rank, origin->host);
    uint32_t id = id_of(writer->origins, key);
    if (id)
        return id;
    struct pp_origin_record *record = NEW_RECORD(struct pp_origin_record, PP_SECTION_ORIGIN, 0);
    record->pid = origin->pid;
    record->rank = origin->rank;
    PP_COPY(record->host, origin->host);
    return emit_once(writer, writer->origins, key, record);
}

struct listed_node {
    const struct node *node;
    uint32_t parent;
};

/* Breadth first, so that a parent comes before its children. */
static GArray *list_nodes(const struct node *root)
{
    GArray *list = g_array_new(false, false, sizeof(struct listed_node));
    if (root)
        g_array_append_vals(list, &(struct listed_node){root, 0}, 1);
    for (guint i = 0; i < list->len; i++) {
        const struct node *node = g_array_index(list, struct listed_node, i).node;
        FOR_EACH (const struct node, child, node->children)
            g_array_append_vals(list, &(struct listed_node){child, i}, 1);
    }
    return list;
}

static struct pp_peak_record *new_peak_record(struct writer *writer, uint32_t row,
                                              enum pp_peak_kind kind, const struct node *tree)
{
    g_autoptr(GArray) nodes = list_nodes(tree);
    struct pp_peak_record *record = NEW_RECORD(struct pp_peak_record, PP_SECTION_PEAK,
                                               nodes->len * sizeof(struct pp_path_node));
    bool sampled = tree && tree->samples;
    record->row = row;
    record->kind = kind;
    record->flags = sampled ? PP_PEAK_SAMPLED : 0;
    record->node_count = nodes->len;
    for (guint i = 0; i < nodes->len; i++) {
        struct listed_node each = g_array_index(nodes, struct listed_node, i);
        record->nodes[i] =
            (struct pp_path_node){.function = write_name(writer, each.node->function),
                                  .calls = each.node->calls,
                                  .total = sampled ? each.node->samples : each.node->total,
                                  .parent = each.parent};
    }
    return record;
}

static void write_peak(struct writer *writer, uint32_t row, enum pp_peak_kind kind,
                       const struct peak *peak)
{
    struct pp_peak_record *record = new_peak_record(writer, row, kind, peak->tree);
    record->origin = write_origin(writer, &peak->origin);
    record->flags |= (peak->has_evidence ? PP_PEAK_HAS_EVIDENCE : 0U) |
                     (peak->warmup ? PP_PEAK_WARMUP : 0U) |
                     (uint32_t)peak->cause << PP_PEAK_CAUSE_SHIFT;
    record->stack = write_stack(writer, peak->stack);
    record->dump = peak->dump ? (uint32_t)write_name(writer, peak->dump) : 0;
    record->iteration = peak->iteration;
    record->began = peak->began;
    PP_COPY(record->thread, peak->thread_name);
    record->evidence = peak->evidence;
    memcpy(record->values, peak->values, sizeof(record->values));
    record->tag_bytes = (uint32_t)peak->tags.size;
    memcpy(record->tags, peak->tags.bytes, peak->tags.size);
    emit(writer, record);
}

static void write_log(struct writer *writer, uint32_t row, const GPtrArray *log)
{
    size_t metrics = writer->capture->metric_count;
    size_t words = PP_LOG_ENTRY_WORDS(metrics);
    for (guint first = 0; first < log->len; first += PP_LOG_PAGE_ENTRIES) {
        guint count = MIN(log->len - first, PP_LOG_PAGE_ENTRIES);
        struct pp_log_record *page =
            NEW_RECORD(struct pp_log_record, PP_SECTION_LOG, count * words * 8);
        page->row = row;
        page->count = count;
        page->page = first / PP_LOG_PAGE_ENTRIES;
        for (guint i = 0; i < count; i++) {
            const struct logged *logged = log->pdata[first + i];
            uint64_t *entry = page->entries + i * words;
            entry[PP_LOG_ITERATION] = logged->iteration;
            entry[PP_LOG_BEGAN] = logged->began;
            entry[PP_LOG_TAG_SIZE] = logged->tags.size;
            memcpy(entry + PP_LOG_VALUES, logged->values, metrics * 8);
            memcpy(entry + PP_LOG_VALUES + metrics, logged->tags.bytes, logged->tags.size);
        }
        emit(writer, page);
    }
}

static uint32_t write_thread(struct writer *writer, uint32_t region, const struct thread *thread)
{
    const struct summary *summary = &thread->summary;
    struct pp_row_record *record = NEW_RECORD(struct pp_row_record, PP_SECTION_ROW, 0);
    record->region = region;
    record->origin = write_origin(writer, &(struct origin){.host = "", .rank = thread->rank});
    record->thread_serial = thread->ordinal;
    record->threads = thread->folded;
    PP_COPY(record->thread, thread->name);
    record->begun = summary->open;
    record->longest_interval = summary->longest_interval;
    record->longest_interval_iteration = summary->longest_interval_iteration;
    record->cancelled = summary->cancelled;
    record->off_cpu_ns = summary->off_cpu_ns;
    record->page_faults = summary->page_faults;
    record->warmup = summary->warmup;
    memcpy(record->metrics, summary->metrics, sizeof(record->metrics));
    memcpy(record->recent_intervals, thread->recent_intervals, sizeof(record->recent_intervals));
    memcpy(record->histogram, summary->histogram, sizeof(record->histogram));
    uint32_t row = emit(writer, record);
    FOR_EACH (const struct peak, peak, thread->peaks)
        write_peak(writer, row, PP_PEAK_COSTLY, peak);
    FOR_EACH (const struct peak, peak, thread->kept)
        write_peak(writer, row, PP_PEAK_KEPT, peak);
    if (thread->slowest)
        write_peak(writer, row, PP_PEAK_SLOWEST, thread->slowest);
    write_log(writer, row, thread->log);
    return row;
}

static void write_region_tree(struct writer *writer, uint32_t region, const struct node *tree)
{
    g_autoptr(GArray) nodes = list_nodes(tree);
    for (guint first = 0; first < nodes->len; first += PP_TREE_PAGE_NODES) {
        guint count = MIN(nodes->len - first, PP_TREE_PAGE_NODES);
        struct pp_tree_record *page =
            NEW_RECORD(struct pp_tree_record, PP_SECTION_TREE, count * sizeof(struct pp_tree_node));
        page->region = region;
        page->first = first;
        page->count = count;
        for (guint i = 0; i < count; i++) {
            struct listed_node each = g_array_index(nodes, struct listed_node, first + i);
            struct pp_tree_node *node = &page->nodes[i];
            node->function = write_name(writer, each.node->function);
            node->parent = each.parent;
            node->iterations = each.node->iterations;
            if (each.node->per_call) {
                node->per_call = each.node->per_call->figures;
                memcpy(node->histogram, each.node->per_call->histogram, sizeof(node->histogram));
            }
        }
        emit(writer, page);
    }
}

static void write_region(struct writer *writer, const struct region *region)
{
    size_t name_size = strlen(region->name) + 1;
    struct pp_region_record *record =
        NEW_RECORD(struct pp_region_record, PP_SECTION_REGION, name_size);
    memcpy(record->budgets, region->budgets, sizeof(record->budgets));
    memcpy(record->name, region->name, name_size);
    uint32_t id = emit_once(writer, writer->regions, region->name, record);
    /* Callers and samples are no longer split by thread, so any row can hold them. */
    uint32_t row = 0;
    FOR_EACH (const struct thread, thread, region->threads)
        row = write_thread(writer, id, thread);
    FOR_EACH (const struct caller, each, region->callers) {
        struct pp_caller_record *caller = NEW_RECORD(struct pp_caller_record, PP_SECTION_CALLER, 0);
        caller->row = row;
        caller->stack = write_stack(writer, each->stack);
        caller->figures = each->figures;
        emit(writer, caller);
    }
    if (region->tree && region->tree->samples)
        emit(writer, new_peak_record(writer, row, PP_PEAK_ALL_SAMPLES, region->tree));
    else
        write_region_tree(writer, id, region->tree);
}

static void write_process(struct writer *writer)
{
    const struct capture *capture = writer->capture;
    struct pp_process_record *record = NEW_RECORD(struct pp_process_record, PP_SECTION_PROCESS, 0);
    record->rank = -1;
    if (capture->processes == 1) {
        record->pid = capture->origin.pid;
        record->rank = capture->origin.rank;
        PP_COPY(record->host, capture->origin.host);
    }
    record->complete = capture->state == RUN_COMPLETE;
    record->metric_count = capture->metric_count;
    record->peaks = capture->peak_limit;
    record->log = capture->log_limit;
    record->sample_hz = capture->sample_hz;
    record->cause_source = capture->cause_source;
    record->model_digest = capture->model_digest;
    for (size_t i = 0; i < PP_INCIDENT_SLOTS; i++) {
        record->incidents[i] = capture->incidents[i].count;
        record->incident_regions[i] = id_of(writer->regions, capture->incidents[i].region);
    }
    memcpy(record->read_costs, capture->read_costs, sizeof(record->read_costs));
    PP_COPY(record->backend, capture->backend);
    PP_COPY(record->engine, capture->engine);
    PP_COPY(record->valgrind, capture->valgrind);
    PP_COPY(record->processor, capture->processor);
    PP_COPY(record->libc, capture->libc);
    PP_COPY(record->model, capture->model);
    PP_COPY(record->program, capture->program);
    for (size_t i = 0; i < capture->metric_count; i++)
        PP_COPY(record->metrics[i], capture->metrics[i]);
    emit(writer, record);
    struct pp_merge_record *merge = NEW_RECORD(struct pp_merge_record, PP_SECTION_MERGE, 0);
    merge->processes = capture->processes;
    emit(writer, merge);
}

static void write_lists(struct writer *writer)
{
    FOR_EACH (const char, note, writer->capture->notes) {
        size_t size = strlen(note) + 1;
        struct pp_warning_record *record =
            NEW_RECORD(struct pp_warning_record, PP_SECTION_WARNING, size);
        memcpy(record->text, note, size);
        emit(writer, record);
    }
    FOR_EACH (const struct candidate, candidate, writer->capture->candidates) {
        struct pp_candidate_record *record =
            NEW_RECORD(struct pp_candidate_record, PP_SECTION_CANDIDATE, 0);
        record->function = write_name(writer, candidate->function);
        record->worst_call = candidate->worst_call;
        record->per_call = candidate->per_call;
        emit(writer, record);
    }
}

GBytes *capture_pack(const struct capture *capture)
{
    g_autoptr(GHashTable) symbols = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) stacks = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) origins = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) regions = g_hash_table_new(NULL, NULL);
    struct writer writer = {capture, g_string_new(NULL), 0, symbols, stacks, origins, regions};
    FOR_EACH (const struct region, region, capture->regions)
        write_region(&writer, region);
    write_lists(&writer);
    emit(&writer, new_record(PP_SECTION_END, sizeof(struct pp_section)));

    /* The process refers to regions, but leads the file so that a cut copy is still readable. */
    GString *body = writer.bytes;
    struct pp_file_header header = {.version = PP_FORMAT_VERSION, .packed = 1};
    memcpy(header.magic, PP_MAGIC, sizeof(header.magic));
    g_autoptr(GString) head = writer.bytes =
        g_string_new_len((const char *)&header, sizeof(header));
    write_process(&writer);
    return g_string_free_to_bytes(g_string_prepend_len(body, head->str, (gssize)head->len));
}
