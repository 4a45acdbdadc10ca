/* SPDX-License-Identifier: MIT */
/* From each kind of section to its part of the model. */
#include <string.h>

#include "reading.h"
#include "tools/report/model/assemble.h"
#include "tools/report/model/tree.h"
#include "tools/report/util/intern.h"

#define TAIL_BYTES(record) ((record)->section.size - sizeof(*(record)))

static void remember(GHashTable *table, const struct pp_section *section, const void *item)
{
    g_hash_table_insert(table, GUINT_TO_POINTER(section->id), (void *)item);
}

static bool charge_record(struct reading *reading, const struct pp_section *section)
{
    return reading_charge(reading, (uint64_t)section->size + ITEM_OVERHEAD);
}

/* The model shares a stack, but a report spells it out wherever it is used. */
static const struct stack *charge_stack(struct reading *reading, const struct stack *stack)
{
    for (size_t i = 0; i < stack->count; i++) {
        const struct frame *frame = &stack->frames[i];
        reading_charge(reading, ITEM_OVERHEAD + strlen(frame->function) +
                                    (frame->file ? strlen(frame->file) : 0));
    }
    return stack;
}

bool read_warning(struct reading *reading, const void *section)
{
    const struct pp_warning_record *record = section;
    if (charge_record(reading, section))
        capture_note(reading->capture, intern_field(record->text, TAIL_BYTES(record)));
    return true;
}

bool read_module(struct reading *reading, const void *section)
{
    return !charge_record(reading, section) || resolver_add_module(reading->resolver, section);
}

bool read_symbol(struct reading *reading, const void *section)
{
    const struct pp_symbol_record *record = section;
    if (charge_record(reading, section))
        resolver_add_symbol(reading->resolver, record);
    return true;
}

bool read_origin(struct reading *reading, const void *section)
{
    const struct pp_origin_record *record = section;
    struct origin origin = {INTERN_ARRAY(record->host), record->pid, MAX(record->rank, -1)};
    if (charge_record(reading, section))
        remember(reading->origins, section, g_memdup2(&origin, sizeof(origin)));
    return true;
}

bool read_merge(struct reading *reading, const void *section)
{
    const struct pp_merge_record *record = section;
    reading->merged = true;
    reading->capture->processes = MAX(record->processes, 1);
    return true;
}

bool read_region(struct reading *reading, const void *section)
{
    const struct pp_region_record *record = section;
    const char *name = intern_field(record->name, TAIL_BYTES(record));
    if (g_hash_table_contains(reading->names, name))
        return false;
    if (!reading_charge(reading, sizeof(struct region) + record->section.size))
        return true;
    struct region *region = region_new(name);
    memcpy(region->budgets, record->budgets, sizeof(region->budgets));
    g_ptr_array_add(reading->capture->regions, region);
    g_hash_table_insert(reading->names, (void *)name, region);
    remember(reading->regions, section, region);
    return true;
}

bool read_stack(struct reading *reading, const void *section)
{
    const struct pp_stack_record *record = section;
    if (record->count > TAIL_BYTES(record) / sizeof(pp_code))
        return false;
    const struct stack *stack =
        resolver_stack(reading->resolver, record->frames, (size_t)record->count);
    if (charge_record(reading, section))
        remember(reading->stacks, section, charge_stack(reading, stack));
    return true;
}

static struct origin origin_of(const struct reading *reading, uint32_t id)
{
    const struct origin *origin = id ? BY_ID(reading->origins, id) : NULL;
    return origin ? *origin : reading->capture->origin;
}

static const struct stack *stack_of(struct reading *reading, uint32_t id)
{
    const struct stack *stack = id ? BY_ID(reading->stacks, id) : NULL;
    return stack ? charge_stack(reading, stack) : intern_stack(NULL, 0);
}

bool read_row(struct reading *reading, const void *section)
{
    const struct pp_row_record *record = section;
    struct region *region = BY_ID(reading->regions, record->region);
    /* A row of an earlier epoch has no figures that count, but may be inside an iteration. */
    bool current = record->epoch == reading->process->epoch;
    uint64_t open = record->begun - MIN(record->closed, record->begun);
    if (record->threads == 0 || (!current && !open))
        return true;
    const struct pp_figures *costs = &record->metrics[0].figures;
    if (!region || (current && pp_figures_min(costs) > costs->max))
        return false;
    if (!reading_charge(reading, sizeof(struct thread)))
        return true;
    struct thread *thread = thread_new();
    thread->name = INTERN_ARRAY(record->thread);
    thread->rank = origin_of(reading, record->origin).rank;
    thread->serial = record->thread_serial;
    thread->folded = record->threads;
    g_ptr_array_add(region->threads, thread);
    struct summary *summary = &thread->summary;
    summary->open = open;
    if (!current)
        return true;
    memcpy(summary->metrics, record->metrics,
           reading->capture->metric_count * sizeof(summary->metrics[0]));
    summary->warmup = record->warmup;
    summary->cancelled = record->cancelled;
    summary->off_cpu_ns = record->off_cpu_ns;
    summary->page_faults = record->page_faults;
    summary->longest_interval = record->longest_interval;
    summary->longest_interval_iteration =
        record->longest_interval ? record->longest_interval_iteration : 0;
    memcpy(summary->histogram, record->histogram, sizeof(summary->histogram));
    pp_add_pending_bucket(summary->histogram, record);
    memcpy(thread->recent_intervals, record->recent_intervals, sizeof(thread->recent_intervals));
    remember(reading->rows, section, g_memdup2(&(struct row){region, thread}, sizeof(struct row)));
    return true;
}

bool read_caller(struct reading *reading, const void *section)
{
    const struct pp_caller_record *record = section;
    const struct row *row = BY_ID(reading->rows, record->row);
    struct caller caller = {stack_of(reading, record->stack), record->figures};
    if (row && caller.figures.count && charge_record(reading, section))
        g_ptr_array_add(row->region->callers, g_memdup2(&caller, sizeof(caller)));
    return true;
}

static const char *dump_file(struct reading *reading, uint32_t dump)
{
    const struct pp_process_record *process = reading->process;
    if (dump && reading->merged)
        return resolver_function(reading->resolver, PP_CODE(PP_MODULE_SYMBOL, dump)).name;
    if (!dump || !process->dump_prefix[0])
        return NULL;
    return intern_format("%s.%u", INTERN_ARRAY(process->dump_prefix), dump);
}

static struct peak *peak_from(struct reading *reading, const struct pp_peak_record *record,
                              const struct thread *thread)
{
    struct peak *peak = g_malloc0(sizeof(*peak) + record->tag_bytes);
    uint8_t *tags = (uint8_t *)(peak + 1);
    peak->thread = thread;
    peak->thread_name = thread->folded == 1 && thread->serial != UINT32_MAX && !reading->merged
                            ? thread->name
                            : INTERN_ARRAY(record->thread);
    peak->origin = origin_of(reading, record->origin);
    peak->iteration = record->iteration;
    peak->began = record->began;
    memcpy(peak->values, record->values, reading->capture->metric_count * sizeof(peak->values[0]));
    peak->tags = (struct tags){tags, tags_clean(tags, record->tags, record->tag_bytes)};
    peak->stack = stack_of(reading, record->stack);
    peak->dump = dump_file(reading, record->dump);
    reading_charge(reading, peak->dump ? strlen(peak->dump) : 0);
    peak->has_evidence = record->flags & PP_PEAK_HAS_EVIDENCE;
    if (peak->has_evidence)
        peak->evidence = record->evidence;
    peak->mostly_away =
        capture_metric(reading->capture, "ns") == 0 &&
        peak->evidence.blocked_ns + peak->evidence.preempted_ns > peak->values[0] / 4 * 3;
    uint32_t cause = record->flags >> PP_PEAK_CAUSE_SHIFT;
    peak->cause = cause < CAUSE_COUNT ? cause : CAUSE_UNKNOWN;
    peak->warmup = reading->merged ? record->flags & PP_PEAK_WARMUP
                                   : record->kind == PP_PEAK_KEPT &&
                                         record->iteration < thread->summary.warmup.count;
    return peak;
}

bool read_peak(struct reading *reading, const void *section)
{
    const struct pp_peak_record *record = section;
    const struct row *row = BY_ID(reading->rows, record->row);
    if (!row || record->kind == PP_PEAK_EMPTY || record->kind > PP_PEAK_ALL_SAMPLES)
        return true;
    struct node *tree = NULL;
    if (record->tag_bytes > sizeof(record->tags) ||
        record->node_count > TAIL_BYTES(record) / sizeof(record->nodes[0]))
        return false;
    if (!reading_charge(reading, sizeof(struct peak) + ITEM_OVERHEAD + record->tag_bytes))
        return true;
    bool sound = read_peak_tree(reading, record, row->region, &tree);
    if (record->kind == PP_PEAK_ALL_SAMPLES) {
        tree_merge(&row->region->tree, tree);
        return sound;
    }
    struct peak *peak = peak_from(reading, record, row->thread);
    peak->tree = tree;
    tree_finish(tree, peak->values[0]);
    if (record->kind == PP_PEAK_SLOWEST)
        thread_offer_slowest(row->thread, peak, capture_metric(reading->capture, "ns"));
    else
        g_ptr_array_add(record->kind == PP_PEAK_KEPT ? row->thread->kept : row->thread->peaks,
                        peak);
    return sound;
}

bool read_log(struct reading *reading, const void *section)
{
    const struct pp_log_record *record = section;
    const struct row *row = BY_ID(reading->rows, record->row);
    size_t metrics = reading->capture->metric_count;
    size_t words = PP_LOG_ENTRY_WORDS(metrics);
    if (record->count > TAIL_BYTES(record) / 8 / words)
        return false;
    for (size_t i = 0; row && i < record->count; i++) {
        const uint64_t *entry = record->entries + i * words;
        if (entry[PP_LOG_TAG_SIZE] > PP_LOG_TAG_BYTES)
            return false;
        size_t tag_bytes = (size_t)entry[PP_LOG_TAG_SIZE];
        size_t size = sizeof(struct logged) + metrics * 8 + tag_bytes;
        if (!reading_charge(reading, size))
            break;
        struct logged *logged = g_malloc(size);
        uint8_t *tags = (uint8_t *)(logged->values + metrics);
        logged->iteration = entry[PP_LOG_ITERATION];
        logged->began = entry[PP_LOG_BEGAN];
        memcpy(logged->values, entry + PP_LOG_VALUES, metrics * 8);
        logged->tags = (struct tags){
            tags, tags_clean(tags, (const uint8_t *)(entry + PP_LOG_VALUES + metrics), tag_bytes)};
        g_ptr_array_add(row->thread->log, logged);
    }
    return true;
}

bool read_candidate(struct reading *reading, const void *section)
{
    const struct pp_candidate_record *record = section;
    struct candidate candidate = {resolver_function(reading->resolver, record->function).name,
                                  record->worst_call, record->per_call};
    if (charge_record(reading, section) && reading_charge(reading, strlen(candidate.function)))
        g_ptr_array_add(reading->capture->candidates, g_memdup2(&candidate, sizeof(candidate)));
    return true;
}
