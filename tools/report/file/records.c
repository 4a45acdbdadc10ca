/* SPDX-License-Identifier: MIT */
/* From each kind of section to its part of the model. */
#include <string.h>

#include "reading.h"
#include "tools/report/model/assemble.h"
#include "tools/report/model/line_costs.h"
#include "tools/report/model/tree.h"
#include "tools/report/model/tree_room.h"
#include "tools/report/util/intern.h"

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
        capture_warn(reading->capture, record->code, INTERN_TEXT(record, text))->region =
            record->region.count ? INTERN_TEXT(record, region) : NULL;
    return true;
}

bool read_module(struct reading *reading, const void *section)
{
    return !charge_record(reading, section) ||
           resolver_add_module(reading->resolver, section, reading->merged);
}

bool read_symbol(struct reading *reading, const void *section)
{
    const struct pp_symbol_record *record = section;
    if (charge_record(reading, section) &&
        reading_charge(reading, (uint64_t)record->frames.count * sizeof(struct frame)))
        resolver_add_symbol(reading->resolver, record);
    return true;
}

bool read_origin(struct reading *reading, const void *section)
{
    const struct pp_origin_record *record = section;
    struct origin origin = {record->run_id,   record->process_id,    INTERN_ARRAY(record->host),
                            record->pid,      MAX(record->rank, -1), record->epoch,
                            record->progress, record->clock_zero};
    if (!charge_record(reading, section))
        return true;
    remember(reading->origins, section, g_memdup2(&origin, sizeof(origin)));
    /* The others only give a row its rank. */
    if (origin.pid || origin.process_id)
        g_ptr_array_add(reading->capture->origins, g_memdup2(&origin, sizeof(origin)));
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
    const char *name = INTERN_TEXT(record, name);
    const char *test_case = reading->merged ? INTERN_TEXT(record, test_case)
                                            : INTERN_ARRAY(reading->process->test_case);
    if (!g_hash_table_add(reading->names, (void *)region_key(name, test_case)))
        return false;
    if (!reading_charge(reading, sizeof(struct region) + record->section.size))
        return true;
    struct region *region = region_new(name);
    region->test_case = test_case;
    g_array_append_vals(region->variants, PP_ITEMS(record, variants), record->variants.count);
    const struct pp_rate *rates = PP_ITEMS(record, rates);
    for (size_t i = 0; i < MIN(record->rates.count, reading->capture->metric_count); i++)
        if (rates[i].tag[0])
            region->rates[i] = (struct rate){INTERN_ARRAY(rates[i].tag), rates[i].parts};
    if (record->unmeasured_budget[0])
        region->unmeasured_budget = INTERN_ARRAY(record->unmeasured_budget);
    region->jobs = record->jobs_begun;
    region->open_jobs = record->jobs_begun - MIN(record->jobs_dropped, record->jobs_begun);
    COPY_ITEMS(region->budgets, PP_MAX_METRICS, record, budgets);
    const uint64_t *incidents = PP_ITEMS(record, incidents);
    for (size_t i = 0; i < record->incidents.count; i++)
        region->incidents[MIN(i, INCIDENT_SLOTS - 1)] += incidents[i];
    g_ptr_array_add(reading->capture->regions, region);
    remember(reading->regions, section, region);
    return true;
}

bool read_stack(struct reading *reading, const void *section)
{
    const struct pp_stack_record *record = section;
    const struct stack *stack =
        resolver_stack(reading->resolver, PP_ITEMS(record, frames), record->frames.count);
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

static void read_part_totals(struct reading *reading, const struct pp_row_record *record,
                             struct region *region)
{
    const struct pp_part_total *total = PP_ITEMS(record, parts);
    region->has_more_parts |= record->has_more_parts != 0;
    for (size_t left = record->parts.count; left--; total++) {
        const struct region *part = total->region ? BY_ID(reading->regions, total->region) : NULL;
        if (part && reading_charge(reading, ITEM_OVERHEAD))
            region_add_part_total(region, part->name, total->cost);
    }
}

bool read_row(struct reading *reading, const void *section)
{
    const struct pp_row_record *record = section;
    struct region *region = BY_ID(reading->regions, record->region);
    /* A row of an earlier epoch has no figures that count, but may be inside an iteration. */
    bool current = record->epoch == reading->process->epoch;
    uint64_t open = record->begun - MIN(record->closed, record->begun);
    if (region)
        region->open_jobs -= MIN(record->jobs_ended, region->open_jobs);
    if (record->threads == 0 || (!current && !open))
        return true;
    const struct pp_metric_figures *costs = PP_ITEMS(record, metrics);
    if (!region ||
        (current && record->metrics.count && pp_figures_min(&costs->figures) > costs->figures.max))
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
    COPY_ITEMS(summary->metrics, reading->capture->metric_count, record, metrics);
    summary->warmup = record->warmup;
    const struct region *outer = BY_ID(reading->regions, record->outer_region);
    summary->nested_cost = MIN(record->nested_cost, summary->metrics[0].figures.sum);
    summary->outer = outer ? outer->name : NULL;
    summary->suspended_ns = record->suspended_ns;
    read_part_totals(reading, record, region);
    summary->cancelled = record->cancelled;
    summary->off_cpu_ns = record->off_cpu_ns;
    summary->blocked_ns = record->blocked_ns;
    summary->in_intervals = record->in_intervals;
    summary->page_faults = record->page_faults;
    summary->longest_interval = record->longest_interval;
    summary->longest_interval_iteration =
        record->longest_interval ? record->longest_interval_iteration : 0;
    if (record->pending_bucket - 1 < PP_BUCKETS)
        summary_add_buckets(summary, &(struct bucket){(unsigned)record->pending_bucket - 1, 1}, 1);
    COPY_ITEMS(thread->recent_intervals, PP_RECENT_INTERVALS, record, recent_intervals);
    read_intervals(reading, record, thread);
    remember(reading->rows, section, g_memdup2(&(struct row){region, thread}, sizeof(struct row)));
    return true;
}

bool read_histogram(struct reading *reading, const void *section)
{
    const struct pp_histogram_record *record = section;
    const struct pp_histogram_block *block = PP_ITEMS(record, blocks);
    const struct row *row = BY_ID(reading->rows, record->row);
    for (size_t left = record->blocks.count; row && left--; block++) {
        if (block->first > PP_BUCKETS - PP_BLOCK_BUCKETS || block->shift > 32)
            return false;
        struct bucket used[PP_BLOCK_BUCKETS];
        size_t count = 0;
        for (unsigned i = 0; i < PP_BLOCK_BUCKETS; i++)
            if (block->counts[i])
                used[count++] =
                    (struct bucket){block->first + i, (uint64_t)block->counts[i] << block->shift};
        if (reading_charge(reading, count * sizeof(*used)))
            summary_add_buckets(&row->thread->summary, used, count);
    }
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

static void read_parts(struct reading *reading, const struct pp_peak_record *record,
                       struct peak *peak)
{
    const struct pp_part *part = PP_ITEMS(record, parts);
    for (size_t left = MIN(record->parts.count, PP_MAX_PARTS); left--; part++) {
        const struct region *inner = BY_ID(reading->regions, part->region);
        if (!inner || !reading_charge(reading, ITEM_OVERHEAD + strlen(inner->name)))
            continue;
        if (!peak->parts)
            peak->parts = g_array_new(false, false, sizeof(struct nested));
        struct nested nested = {inner->name, part->count, part->cost, part->began};
        g_array_append_val(peak->parts, nested);
    }
    if (peak->parts)
        peak_sort_parts(peak);
    peak->omitted_parts = record->omitted_parts;
}

static struct peak *peak_from(struct reading *reading, const struct pp_peak_record *record,
                              const struct thread *thread)
{
    struct peak *peak = g_malloc0(sizeof(*peak) + record->tags.count);
    uint8_t *tags = (uint8_t *)(peak + 1);
    peak->thread = thread;
    peak->thread_name = thread->folded == 1 && thread->serial != UINT32_MAX && !reading->merged
                            ? thread->name
                            : INTERN_ARRAY(record->thread);
    peak->origin = origin_of(reading, record->origin);
    peak->iteration = record->iteration;
    peak->began = record->began;
    peak->last_begin = record->last_begin;
    COPY_ITEMS(peak->values, reading->capture->metric_count, record, values);
    peak->tags = (struct tags){tags, tags_clean(tags, PP_ITEMS(record, tags), record->tags.count)};
    peak->stack = stack_of(reading, record->stack);
    peak->dump = record->file.count ? INTERN_TEXT(record, file) : NULL;
    reading_charge(reading, peak->dump ? strlen(peak->dump) : 0);
    int ns = capture_metric(reading->capture, "ns");
    peak->visit_count = record->visit_count;
    peak->suspended_ns = ns < 0 ? 0 : MIN(record->suspended_ns, peak->values[ns]);
    COPY_ITEMS(peak->visits, PP_KEPT_VISITS, record, visits);
    read_parts(reading, record, peak);
    peak->has_evidence = record->evidence.count > 0;
    COPY_ITEMS(&peak->evidence, 1, record, evidence);
    peak->record_id = record->section.id;
    peak->ended = record->ended;
    peak->thread_id = record->thread_id;
    peak->cause = record->cause < CAUSE_COUNT ? record->cause : CAUSE_UNKNOWN;
    peak->signature = record->signature;
    peak->occurrences = record->occurrences;
    peak->has_budget = record->budget_metric - 1 < reading->capture->metric_count;
    peak->budget_metric = peak->has_budget ? record->budget_metric - 1 : 0;
    peak->budget = record->budget;
    peak->warmup = record->flags & PP_PEAK_WARMUP;
    return peak;
}

static void claim_tree(struct reading *reading, const struct pp_peak_record *record,
                       struct region *region)
{
    struct tree_claim claim = {
        .region = region,
        .nodes = record->nodes.count +
                 (record->lines.count + record->stretches.count) / LINES_FOR_A_NODE,
        .asked_for = record->kind == PP_PEAK_KEPT || record->kind == PP_PEAK_MISS,
        .owner = GUINT_TO_POINTER(reading->peak_number)};
    COPY_ITEMS(&claim.cost, 1, record, values);
    g_array_append_val(reading->tree_claims, claim);
    g_hash_table_insert(reading->bare_peaks, claim.owner, layout_without_tree(record));
}

static GPtrArray *list_for(const struct thread *thread, enum pp_peak_kind kind)
{
    switch (kind) {
    case PP_PEAK_KEPT:
        return thread->kept;
    case PP_PEAK_SPIKE:
        return thread->spikes;
    case PP_PEAK_BUSIEST:
        return thread->busiest;
    case PP_PEAK_INTERVAL:
        return thread->intervals;
    case PP_PEAK_MISS:
        return thread->misses;
    case PP_PEAK_PEER:
        return thread->peers;
    default:
        return thread->peaks;
    }
}

bool read_peak(struct reading *reading, const void *section)
{
    const struct pp_peak_record *record = section;
    const struct row *row = BY_ID(reading->rows, record->row);
    reading->sections.unknown += record->kind >= PP_PEAK_KINDS;
    if (!row || record->kind == PP_PEAK_EMPTY || record->kind >= PP_PEAK_KINDS)
        return true;
    bool is_iteration = record->kind != PP_PEAK_ALL_SAMPLES;
    if (reading->tree_claims) {
        if (is_iteration && record->nodes.count)
            claim_tree(reading, record, row->region);
        return true;
    }
    g_autoptr(GArray) recorded = NULL;
    g_autoptr(GHashTable) sampled_lines = NULL;
    if (record->tags.count > PP_PEAK_TAG_BYTES)
        return false;
    /* A reset is discarding it, and has begun with its tags. */
    if (record->tags.count && !*(const uint8_t *)PP_ITEMS(record, tags))
        return true;
    if (!reading_charge(reading, sizeof(struct peak) + ITEM_OVERHEAD + record->tags.count))
        return true;
    bool sound = read_peak_tree(reading, record, row->region, &recorded, &sampled_lines);
    if (!is_iteration) {
        tree_merge(&row->region->sites, tree_by_site(recorded));
        line_costs_add(&row->region->lines, sampled_lines);
        return sound;
    }
    struct peak *peak = peak_from(reading, record, row->thread);
    peak->test_case = row->region->test_case;
    peak->recorded = g_steal_pointer(&recorded);
    peak->lines = sampled_lines || !peak->recorded
                      ? g_steal_pointer(&sampled_lines)
                      : read_peak_lines(reading, record, peak->values[0]);
    peak->left_out =
        record->era != GPOINTER_TO_UINT(g_hash_table_lookup(reading->eras, row->region));
    if (record->kind == PP_PEAK_SLOWEST)
        thread_offer_slowest(row->thread, peak, capture_metric(reading->capture, "ns"));
    else
        g_ptr_array_add(list_for(row->thread, record->kind), peak);
    return sound;
}

bool read_log(struct reading *reading, const void *section)
{
    const struct pp_log_record *record = section;
    const struct row *row = BY_ID(reading->rows, record->row);
    size_t metrics = reading->capture->metric_count;
    const struct pp_log_entry *entries = PP_ITEMS(record, entries);
    const uint8_t *all_values = PP_ITEMS(record, values);
    const uint8_t *all_tags = PP_ITEMS(record, tags);
    if (record->values.count < record->entries.count || record->tags.count < record->entries.count)
        return false;
    for (size_t i = 0; row && i < record->entries.count; i++) {
        if (entries[i].tag_bytes > MIN(record->tags.stride, PP_PEAK_TAG_BYTES))
            return false;
        size_t tag_bytes = (size_t)entries[i].tag_bytes;
        size_t size = sizeof(struct logged) + metrics * 8 + tag_bytes;
        if (!reading_charge(reading, size))
            break;
        struct logged *logged = g_malloc(size);
        uint8_t *tags = (uint8_t *)(logged->values + metrics);
        logged->process = reading->merged ? record->process : origin_key(&reading->capture->origin);
        logged->iteration = entries[i].iteration;
        logged->began = entries[i].began;
        memset(logged->values, 0, metrics * 8);
        memcpy(logged->values, all_values + i * record->values.stride,
               MIN(metrics * 8, record->values.stride));
        logged->tags =
            (struct tags){tags, tags_clean(tags, all_tags + i * record->tags.stride, tag_bytes)};
        g_ptr_array_add(row->thread->log, logged);
    }
    return true;
}

bool read_candidate(struct reading *reading, const void *section)
{
    const struct pp_candidate_record *record = section;
    struct candidate candidate = {resolver_function(reading->resolver, record->function).name,
                                  record->worst_call, record->per_call, NULL,
                                  (enum pp_phase)MIN(record->phase, PP_PHASE_CLEAN_UP)};
    const char *within =
        record->within ? resolver_function(reading->resolver, record->within).name : NULL;
    /* A function's copies have its name. */
    candidate.within = within && within != candidate.function ? within : NULL;
    if (charge_record(reading, section) && reading_charge(reading, strlen(candidate.function)))
        g_ptr_array_add(reading->capture->candidates, g_memdup2(&candidate, sizeof(candidate)));
    return true;
}
