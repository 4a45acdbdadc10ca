/* SPDX-License-Identifier: MIT */
/* A model as a packed capture, which needs no binaries. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "capture_file.h"
#include "tools/report/model/hazards.h"
#include "tools/report/model/line_costs.h"
#include "tools/report/model/order.h"
#include "tools/report/model/tree.h"
#include "tools/report/model/waits.h"
#include "tools/report/util/intern.h"
#include "writing.h"

static const char *rank_key(int64_t rank)
{
    return intern_format("%" G_GINT64_FORMAT, rank);
}

static uint32_t write_origin(struct writer *writer, const struct origin *origin)
{
    const char *key = intern_format("%ju %ju %ju %ju %jd %s", (uintmax_t)origin->epoch,
                                    (uintmax_t)origin->run_id, (uintmax_t)origin->process_id,
                                    (uintmax_t)origin->pid, (intmax_t)origin->rank, origin->host);
    uint32_t id = id_of(writer->origins, key);
    if (id)
        return id;
    struct pp_origin_record *record = record_new(PP_SECTION_ORIGIN);
    record->run_id = origin->run_id;
    record->process_id = origin->process_id;
    record->pid = origin->pid;
    record->rank = origin->rank;
    record->epoch = origin->epoch;
    record->progress = origin->progress;
    record->clock_zero = origin->clock_zero;
    PP_COPY(record->host, origin->host);
    id = emit_once(writer, writer->origins, key, record);
    g_hash_table_insert(writer->origins, (void *)rank_key(origin->rank), GUINT_TO_POINTER(id));
    return id;
}

/* A row may hold several processes, and takes only their rank from its origin. */
static uint32_t write_rank(struct writer *writer, int64_t rank)
{
    uint32_t id = id_of(writer->origins, rank_key(rank));
    return id ? id : write_origin(writer, &(struct origin){.host = "", .rank = rank});
}

/* `name` may be NULL. */
static uint32_t region_id(const struct writer *writer, const char *name)
{
    return id_of(writer->regions, region_key(name, writer->test_case));
}

struct listed_node {
    const struct node *node;
    uint32_t parent;
};

/* Of a tree by site. Breadth first, so that a parent comes before its children. */
static GArray *list_nodes(const struct node *root)
{
    GArray *list = g_array_new(false, false, sizeof(struct listed_node));
    if (root)
        g_array_append_vals(list, &(struct listed_node){root, 0}, 1);
    for (guint i = 0; i < list->len; i++) {
        const struct node *node = g_array_index(list, struct listed_node, i).node;
        g_ptr_array_sort(node->children, order_sites);
        FOR_EACH (const struct node, child, node->children)
            g_array_append_vals(list, &(struct listed_node){child, i}, 1);
    }
    return list;
}

static struct pp_peak_record *new_peak_record(struct writer *writer, uint32_t row,
                                              enum pp_peak_kind kind, const struct node *sites)
{
    g_autoptr(GArray) list = list_nodes(sites);
    struct pp_peak_record *record = record_new(PP_SECTION_PEAK);
    bool sampled = sites && sites->samples;
    record->row = row;
    record->kind = (uint16_t)kind;
    record->flags = sampled ? PP_PEAK_SAMPLED : 0;
    ADD_ZEROS(record, nodes, sizeof(struct pp_path_node), list->len);
    struct pp_path_node *node = PP_ITEMS(record, nodes);
    for (guint i = 0; i < list->len; i++, node++) {
        struct listed_node each = g_array_index(list, struct listed_node, i);
        node->function = write_location(writer, each.node->site->function);
        node->call_site = write_location(writer, each.node->site->call);
        node->calls = each.node->calls;
        node->total = sampled ? each.node->samples : each.node->total;
        node->parent = each.parent;
    }
    return record;
}

static GArray *list_lines(struct writer *writer, GHashTable *lines)
{
    GArray *stored = g_array_new(false, false, sizeof(struct pp_line));
    g_autoptr(GPtrArray) list = line_costs_list(lines);
    FOR_EACH (const struct line_cost, line, list) {
        struct pp_line each = {write_location(writer, line->place),
                               line->cost,
                               line->runs,
                               line->left_out_cost,
                               line->left_out_runs,
                               line->iterations};
        g_array_append_val(stored, each);
    }
    return stored;
}

static void write_region_lines(struct writer *writer, uint32_t id, const struct region *region)
{
    g_autoptr(GArray) lines = list_lines(writer, region->lines);
    struct pp_lines_record *record = record_new(PP_SECTION_LINES);
    record->region = id;
    record->typical_iterations = region->lined_iterations;
    emit(writer, ADD_ITEMS(record, lines, (const struct pp_line *)lines->data, lines->len));
}

static void write_trail(struct writer *writer, pp_code *codes, const struct trail *trail)
{
    for (size_t i = 0; i < trail->count; i++)
        codes[i] = write_location(writer, trail->places[i]);
}

/* They are those of a peak or of a region, and the other id is 0. */
static void write_waits(struct writer *writer, uint32_t peak, uint32_t region, const GArray *waits)
{
    for (guint i = 0; i < waits_count(waits); i++) {
        const struct peak_wait *wait = waits_at(waits, i);
        struct pp_wait_record *record = record_new(PP_SECTION_WAIT);
        record->peak = peak;
        record->region = region;
        record->kind = (uint16_t)wait->kind;
        record->flags = (uint16_t)wait->flags;
        record->seen = wait->seen;
        record->amount = wait->amount;
        record->usual = wait->usual;
        record->other_ns = wait->other_ns;
        ADD_TEXT(record, syscall, wait->syscall);
        ADD_TEXT(record, file, wait->file);
        ADD_TEXT(record, other_thread, wait->other_thread);
        ADD_TEXT(record, other_syscall, wait->other_syscall);
        ADD_ZEROS(record, frames, sizeof(pp_code), wait->trail->count);
        ADD_ZEROS(record, other_frames, sizeof(pp_code), wait->other_trail->count);
        write_trail(writer, PP_ITEMS(record, frames), wait->trail);
        write_trail(writer, PP_ITEMS(record, other_frames), wait->other_trail);
        emit(writer, record);
    }
}

static struct pp_peak_record *add_parts(const struct writer *writer, struct pp_peak_record *record,
                                        const struct peak *peak)
{
    record->omitted_parts = peak->omitted_parts;
    ADD_ZEROS(record, parts, sizeof(struct pp_part), peak->parts ? peak->parts->len : 0);
    struct pp_part *parts = PP_ITEMS(record, parts);
    for (guint i = 0; i < record->parts.count; i++) {
        const struct nested *part = &g_array_index(peak->parts, struct nested, i);
        parts[i] = (struct pp_part){region_id(writer, part->region), 0, part->count, part->cost,
                                    part->began};
    }
    return record;
}

static void write_peak(struct writer *writer, uint32_t row, enum pp_peak_kind kind,
                       const struct peak *peak)
{
    struct node *sites = tree_by_site(peak->recorded);
    struct pp_peak_record *record = new_peak_record(writer, row, kind, sites);
    node_free(sites);
    record->origin = write_origin(writer, &peak->origin);
    if (peak->warmup)
        record->flags |= PP_PEAK_WARMUP;
    record->stack = write_stack(writer, peak->stack);
    record->iteration = peak->iteration;
    record->began = peak->began;
    record->last_begin = peak->last_begin;
    record->ended = peak->ended;
    record->cause = peak->cause;
    record->budget = peak->budget;
    record->budget_metric = peak->has_budget ? peak->budget_metric + 1 : 0;
    record->signature = peak->signature;
    record->occurrences = peak->occurrences;
    record->era = peak->left_out ? PP_LEFT_OUT : 0;
    g_autoptr(GArray) lines = list_lines(writer, peak->lines);
    ADD_ITEMS(record, lines, (const struct pp_line *)lines->data, lines->len);
    record = add_parts(writer, record, peak);
    record->visit_count = peak->visit_count;
    record->suspended_ns = peak->suspended_ns;
    ADD_ITEMS(record, visits, peak->visits, peak->visit_count ? PP_KEPT_VISITS : 0);
    PP_COPY(record->thread, peak->thread_name);
    ADD_ITEMS(record, values, peak->values, writer->capture->metric_count);
    ADD_ITEMS(record, evidence, &peak->evidence, peak->has_evidence ? 1 : 0);
    ADD_ITEMS(record, tags, peak->tags.bytes, peak->tags.size);
    if (peak->dump)
        ADD_TEXT(record, file, peak->dump);
    write_waits(writer, emit(writer, record), 0, peak->waits);
}

static int order_by_process(const void *first, const void *second)
{
    return ORDER((*(struct logged *const *)first)->process,
                 (*(struct logged *const *)second)->process);
}

/* A page holds the entries of one process. */
static void write_log(struct writer *writer, uint32_t row, const GPtrArray *in_order)
{
    g_autoptr(GPtrArray) log = g_ptr_array_new();
    g_ptr_array_extend(log, (GPtrArray *)in_order, NULL, NULL);
    g_ptr_array_sort(log, order_by_process);
    size_t metrics = writer->capture->metric_count;
    for (guint first = 0, pages = 0, count; first < log->len; first += count) {
        const struct logged *const *logged = (const struct logged *const *)log->pdata + first;
        guint most = MIN(log->len - first, PP_LOG_PAGE_ENTRIES);
        for (count = 1; count < most && logged[count]->process == logged[0]->process;)
            count++;
        size_t room = 0;
        for (guint i = 0; i < count; i++)
            room = MAX(room, logged[i]->tags.size);
        struct pp_log_record *page = record_new(PP_SECTION_LOG);
        page->row = row;
        page->page = pages++;
        page->process = logged[0]->process;
        ADD_ZEROS(page, entries, sizeof(struct pp_log_entry), count);
        ADD_ZEROS(page, values, metrics * 8, count);
        ADD_ZEROS(page, tags, room, count);
        struct pp_log_entry *entries = PP_ITEMS(page, entries);
        uint64_t *values = PP_ITEMS(page, values);
        uint8_t *tags = PP_ITEMS(page, tags);
        for (guint i = 0; i < count; i++) {
            entries[i] = (struct pp_log_entry){.iteration = logged[i]->iteration,
                                               .began = logged[i]->began,
                                               .tag_bytes = logged[i]->tags.size};
            memcpy(values + i * metrics, logged[i]->values, metrics * 8);
            memcpy(tags + i * room, logged[i]->tags.bytes, logged[i]->tags.size);
        }
        emit(writer, page);
    }
}

static int order_part_totals(const void *first, const void *second)
{
    return ORDER(((const struct pp_part_total *)first)->region,
                 ((const struct pp_part_total *)second)->region);
}

static struct pp_row_record *add_part_totals(const struct writer *writer,
                                             struct pp_row_record *record,
                                             const struct region *region)
{
    record->has_more_parts = region->has_more_parts;
    if (!region->part_totals)
        return record;
    ADD_ZEROS(record, parts, sizeof(struct pp_part_total), g_hash_table_size(region->part_totals));
    struct pp_part_total *total = PP_ITEMS(record, parts);
    GHashTableIter each;
    g_hash_table_iter_init(&each, region->part_totals);
    for (void *name, *cost; g_hash_table_iter_next(&each, &name, &cost);)
        *total++ = (struct pp_part_total){region_id(writer, name), 0, *(uint64_t *)cost};
    qsort(PP_ITEMS(record, parts), record->parts.count, sizeof(*total), order_part_totals);
    return record;
}

static uint32_t write_thread(struct writer *writer, const struct region *region,
                             const struct thread *thread)
{
    const struct summary *summary = &thread->summary;
    struct pp_row_record *record = record_new(PP_SECTION_ROW);
    if (thread == region->threads->pdata[0])
        record = add_part_totals(writer, record, region);
    record->region = region_id(writer, region->name);
    record->suspended_ns = summary->suspended_ns;
    record->origin = write_rank(writer, thread->rank);
    record->thread_serial = thread->ordinal;
    record->threads = thread->folded;
    PP_COPY(record->thread, thread->name);
    record->begun = summary->open;
    record->longest_interval = summary->longest_interval;
    record->longest_interval_iteration = summary->longest_interval_iteration;
    record->cancelled = summary->cancelled;
    record->off_cpu_ns = summary->off_cpu_ns;
    record->blocked_ns = summary->blocked_ns;
    record->in_intervals = summary->in_intervals;
    record->page_faults = summary->page_faults;
    record->warmup = summary->warmup;
    record->nested_cost = summary->nested_cost;
    record->outer_region = region_id(writer, summary->outer);
    ADD_ITEMS(record, metrics, summary->metrics, writer->capture->metric_count);
    ADD_ITEMS(record, recent_intervals, thread->recent_intervals, PP_RECENT_INTERVALS);
    uint32_t row = emit(writer, record);
    uint64_t histogram[PP_BUCKETS];
    summary_histogram(summary, histogram);
    emit(writer, histogram_record_new(row, histogram));
    FOR_EACH (const struct peak, peak, thread->peaks)
        write_peak(writer, row, PP_PEAK_COSTLY, peak);
    FOR_EACH (const struct peak, peak, thread->kept)
        write_peak(writer, row, PP_PEAK_KEPT, peak);
    FOR_EACH (const struct peak, peak, thread->spikes)
        write_peak(writer, row, PP_PEAK_SPIKE, peak);
    FOR_EACH (const struct peak, peak, thread->busiest)
        write_peak(writer, row, PP_PEAK_BUSIEST, peak);
    FOR_EACH (const struct peak, peak, thread->intervals)
        write_peak(writer, row, PP_PEAK_INTERVAL, peak);
    FOR_EACH (const struct peak, peak, thread->misses)
        write_peak(writer, row, PP_PEAK_MISS, peak);
    FOR_EACH (const struct peak, peak, thread->peers)
        write_peak(writer, row, PP_PEAK_PEER, peak);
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
        struct pp_tree_record *page = record_new(PP_SECTION_TREE);
        page->region = region;
        page->first = first;
        ADD_ZEROS(page, nodes, sizeof(struct pp_tree_node), count);
        struct pp_tree_node *node = PP_ITEMS(page, nodes);
        for (guint i = 0; i < count; i++, node++) {
            struct listed_node each = g_array_index(nodes, struct listed_node, first + i);
            node->function = write_location(writer, each.node->site->function);
            node->call_site = write_location(writer, each.node->site->call);
            node->parent = each.parent;
            node->iterations = each.node->iterations;
            node->left_out_calls = each.node->left_out_calls;
            node->left_out_total = each.node->left_out_total;
            if (each.node->per_call) {
                node->per_call = each.node->per_call->figures;
                node->nested_total = each.node->per_call->nested_total;
                memcpy(node->histogram, each.node->per_call->histogram,
                       each.node->per_call->bucket_count * sizeof(*node->histogram));
            }
        }
        emit(writer, page);
    }
}

static void write_region_record(struct writer *writer, const struct region *region)
{
    struct pp_region_record *record = record_new(PP_SECTION_REGION);
    if (region->unmeasured_budget)
        PP_COPY(record->unmeasured_budget, region->unmeasured_budget);
    record->jobs_begun = region->jobs;
    record->jobs_dropped = region->jobs - region->open_jobs;
    ADD_TEXT(record, name, region->name);
    ADD_ITEMS(record, budgets, region->budgets, writer->capture->metric_count);
    ADD_ITEMS(record, incidents, region->incidents, INCIDENT_SLOTS);
    ADD_TEXT(record, test_case, region->test_case);
    ADD_ITEMS(record, variants, (struct pp_variant *)(void *)region->variants->data,
              region->variants->len);
    struct pp_rate rates[PP_MAX_METRICS] = {0};
    size_t rate_count = 0;
    for (size_t i = 0; i < PP_MAX_METRICS; i++) {
        if (region->rates[i].tag) {
            rates[i].parts = region->rates[i].parts;
            PP_COPY(rates[i].tag, region->rates[i].tag);
            rate_count = i + 1;
        }
    }
    ADD_ITEMS(record, rates, rates, rate_count);
    uint32_t id =
        emit_once(writer, writer->regions, region_key(region->name, region->test_case), record);
    g_hash_table_insert(writer->regions, (void *)region->name, GUINT_TO_POINTER(id));
}

static void write_hazards(struct writer *writer, uint32_t region, const GPtrArray *hazards,
                          bool is_warmup)
{
    FOR_EACH (const struct hazard, hazard, hazards) {
        struct pp_hazard_record *record = record_new(PP_SECTION_HAZARD);
        record->region = region;
        record->kind = (uint16_t)hazard->kind;
        record->is_warmup = is_warmup;
        record->count = hazard->count;
        record->iterations = hazard->iterations;
        record->first_iteration = hazard->first_iteration;
        record->inner_frames = (uint32_t)hazard->inner_places;
        ADD_TEXT(record, name, hazard->name);
        ADD_ZEROS(record, frames, sizeof(pp_code), hazard->trail->count);
        write_trail(writer, PP_ITEMS(record, frames), hazard->trail);
        emit(writer, record);
    }
}

static void write_region(struct writer *writer, const struct region *region)
{
    writer->test_case = region->test_case;
    uint32_t id = region_id(writer, region->name);
    /* The model has callers and samples for the whole region, so any row can hold them. */
    uint32_t row = 0;
    FOR_EACH (const struct thread, thread, region->threads)
        row = write_thread(writer, region, thread);
    FOR_EACH (const struct caller, each, region->callers) {
        struct pp_caller_record *caller = record_new(PP_SECTION_CALLER);
        caller->row = row;
        caller->stack = write_stack(writer, each->stack);
        caller->figures = each->figures;
        emit(writer, caller);
    }
    if (region->sites && region->sites->samples)
        emit(writer, new_peak_record(writer, row, PP_PEAK_ALL_SAMPLES, region->sites));
    else
        write_region_tree(writer, id, region->sites);
    write_waits(writer, 0, id, region->unfinished_waits);
    write_hazards(writer, id, region->hazards, false);
    write_hazards(writer, id, region->warmup_hazards, true);
    if (region->lines)
        write_region_lines(writer, id, region);
}

static void write_process(struct writer *writer)
{
    const struct capture *capture = writer->capture;
    struct pp_process_record *record = record_new(PP_SECTION_PROCESS);
    record->run_id = capture->origin.run_id;
    record->rank = -1;
    if (capture->processes == 1) {
        record->process_id = capture->origin.process_id;
        record->pid = capture->origin.pid;
        record->rank = capture->origin.rank;
        record->clock_zero = capture->origin.clock_zero;
        PP_COPY(record->host, capture->origin.host);
    }
    record->complete = capture->state == RUN_COMPLETE;
    record->abilities = capture->abilities;
    record->peaks = capture->peak_limit;
    record->log = capture->log_limit;
    record->sample_hz = capture->sample_hz;
    record->watched = capture->watched;
    record->whose_work = capture->whose_work;
    record->cause_source = capture->cause_source;
    record->model_digest = capture->model_digest;
    PP_COPY(record->backend, capture->backend);
    PP_COPY(record->counter, capture->counter);
    PP_COPY(record->valgrind, capture->valgrind);
    PP_COPY(record->processor, capture->processor);
    PP_COPY(record->libc, capture->libc);
    PP_COPY(record->model, capture->model);
    PP_COPY(record->program, capture->program);
    struct pp_metric metrics[PP_MAX_METRICS] = {0};
    for (size_t i = 0; i < capture->metric_count; i++) {
        metrics[i].read_cost = capture->read_costs[i];
        PP_COPY(metrics[i].name, capture->metrics[i]);
    }
    ADD_ITEMS(record, metrics, metrics, capture->metric_count);
    struct pp_incident_count incidents[INCIDENT_SLOTS] = {0};
    for (size_t i = 0; i < INCIDENT_SLOTS; i++) {
        incidents[i].count = capture->incidents[i].count;
        incidents[i].first_region = id_of(writer->regions, capture->incidents[i].region);
    }
    ADD_ITEMS(record, incidents, incidents, INCIDENT_SLOTS);
    emit(writer, record);
    struct pp_merge_record *merge = record_new(PP_SECTION_MERGE);
    merge->processes = capture->processes;
    emit(writer, merge);
}

static void write_lists(struct writer *writer)
{
    FOR_EACH (const struct warning, warning, writer->capture->stored_warnings) {
        struct pp_warning_record *record = record_new(PP_SECTION_WARNING);
        record->code = warning->code;
        if (warning->region)
            ADD_TEXT(record, region, warning->region);
        emit(writer, ADD_TEXT(record, text, warning->text));
    }
    FOR_EACH (const struct candidate, candidate, writer->capture->candidates) {
        struct pp_candidate_record *record = record_new(PP_SECTION_CANDIDATE);
        record->function = write_name(writer, candidate->function);
        record->worst_call = candidate->worst_call;
        record->per_call = candidate->per_call;
        record->within = candidate->within ? write_name(writer, candidate->within) : 0;
        record->phase = candidate->phase;
        emit(writer, record);
    }
}

GBytes *capture_pack(const struct capture *capture)
{
    g_autoptr(GHashTable) code = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) frames = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) modules = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) origins = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) regions = g_hash_table_new(NULL, NULL);
    struct writer writer = {capture, g_string_new(NULL), 0, code, frames, modules, origins, regions,
                            NULL};
    FOR_EACH (const struct origin, origin, capture->origins)
        write_origin(&writer, origin);
    FOR_EACH (const struct region, region, capture->regions)
        write_region_record(&writer, region);
    FOR_EACH (const struct region, region, capture->regions)
        write_region(&writer, region);
    write_lists(&writer);
    emit(&writer, record_new(PP_SECTION_END));

    /* The process refers to regions, but leads the file so that a cut copy is still readable. */
    GString *body = writer.bytes;
    struct pp_file_header header = {.version = PP_FORMAT_VERSION, .packed = 1};
    memcpy(header.magic, PP_MAGIC, sizeof(header.magic));
    g_autoptr(GString) head = writer.bytes =
        g_string_new_len((const char *)&header, sizeof(header));
    write_process(&writer);
    return g_string_free_to_bytes(g_string_prepend_len(body, head->str, (gssize)head->len));
}
