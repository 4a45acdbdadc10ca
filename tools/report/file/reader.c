/* SPDX-License-Identifier: MIT */
/* Reads a capture's sections in the order of their references, and says what is amiss. */
#include "capture_file.h"
#include "format1.h"
#include "reading.h"
#include "tools/report/model/assemble.h"
#include "tools/report/model/order.h"
#include "tools/report/model/tree_room.h"
#include "tools/report/util/fmt.h"
#include "tools/report/util/hashing.h"
#include "tools/report/util/intern.h"
#include "tools/report/util/memory_limit.h"

static bool keep_process(struct reading *reading, const void *section)
{
    reading->process = g_memdup2(section, ((const struct pp_section *)section)->size);
    return true;
}

static record_reader *const readers[PP_SECTION_TYPES] = {
    [PP_SECTION_PROCESS] = keep_process, [PP_SECTION_TREE] = read_tree_page,
    [PP_SECTION_WARNING] = read_warning, [PP_SECTION_MODULE] = read_module,
    [PP_SECTION_REGION] = read_region,   [PP_SECTION_STACK] = read_stack,
    [PP_SECTION_ROW] = read_row,         [PP_SECTION_HISTOGRAM] = read_histogram,
    [PP_SECTION_CALLER] = read_caller,   [PP_SECTION_PEAK] = read_peak,
    [PP_SECTION_LOG] = read_log,         [PP_SECTION_SYMBOL] = read_symbol,
    [PP_SECTION_ORIGIN] = read_origin,   [PP_SECTION_CANDIDATE] = read_candidate,
    [PP_SECTION_MERGE] = read_merge,     [PP_SECTION_STRETCHES] = read_stretches,
    [PP_SECTION_RUNS] = read_runs,       [PP_SECTION_LINES] = read_lines,
    [PP_SECTION_WAIT] = read_wait,       [PP_SECTION_HAZARD] = read_hazard,
};

/* Takes `stored`. False if it is not sound. */
static bool read_record(struct reading *reading, enum pp_section_type type,
                        struct pp_section *stored)
{
    uint32_t stored_size = stored->size;
    g_autofree struct pp_section *record = layout_conform(stored, type, reading->sections.largest);
    /* Tiny strides would buy a file much work for few bytes. */
    if (record && record->size > stored_size)
        reading_charge(reading, record->size - stored_size);
    return record && readers[type](reading, record);
}

/* Takes `stored`, which may be NULL. Beyond here, nothing knows of other formats or layouts. */
static bool read_section(struct reading *reading, enum pp_section_type type,
                         struct pp_section *stored)
{
    if (!stored)
        return true;
    if (reading->sections.version != 1)
        return read_record(reading, type, stored);
    struct pp_section *records[FORMAT1_MOST_RECORDS];
    size_t count = format1_migrate(reading->format1, type, stored, records);
    bool sound = count > 0;
    for (size_t i = 0; i < count; i++)
        sound &= read_record(reading, records[i]->type, records[i]);
    return sound;
}

static void read_all(struct reading *reading, enum pp_section_type type)
{
    struct sections *sections = &reading->sections;
    for (guint i = 0; i < sections->by_type[type]->len && reading_charge(reading, 0); i++)
        if (!read_section(reading, type, sections_copy(sections, type, i)))
            sections->damaged++;
}

static bool read_process(struct reading *reading, GError **error)
{
    struct sections *sections = &reading->sections;
    if (sections->by_type[PP_SECTION_PROCESS]->len)
        read_section(reading, PP_SECTION_PROCESS, sections_copy(sections, PP_SECTION_PROCESS, 0));
    const struct pp_process_record *process = reading->process;
    if (!process || process->metrics.count < 1 || process->metrics.count > PP_MAX_METRICS)
        return REFUSE(error, "the capture is cut or damaged: the description of its run is lost");
    struct capture *capture = reading->capture;
    capture->program = INTERN_ARRAY(process->program);
    capture->backend = INTERN_ARRAY(process->backend);
    capture->abilities = process->abilities;
    capture->counter = INTERN_ARRAY(process->counter);
    capture->model = INTERN_ARRAY(process->model);
    capture->valgrind = INTERN_ARRAY(process->valgrind);
    capture->processor = INTERN_ARRAY(process->processor);
    capture->libc = INTERN_ARRAY(process->libc);
    capture->origin = (struct origin){process->run_id,
                                      process->process_id,
                                      INTERN_ARRAY(process->host),
                                      process->pid,
                                      MAX(process->rank, -1),
                                      process->epoch,
                                      0,
                                      process->clock_zero};
    capture->processes = 1;
    capture->model_digest = process->model_digest;
    capture->metric_count = process->metrics.count;
    const struct pp_metric *metrics = PP_ITEMS(process, metrics);
    for (uint32_t i = 0; i < process->metrics.count; i++) {
        capture->metrics[i] = INTERN_ARRAY(metrics[i].name);
        capture->read_costs[i] = metrics[i].read_cost;
    }
    capture->peak_limit = process->peaks;
    capture->log_limit = process->log;
    capture->sample_hz = process->sample_hz;
    capture->watched = process->watched;
    capture->whose_work = MIN(process->whose_work, (uint32_t)PP_WORK_ALL);
    capture->cause_source = MIN(process->cause_source, (uint32_t)PP_CAUSES_RUSAGE);
    return true;
}

static void read_incidents(struct reading *reading)
{
    const struct pp_incident_count *counts = PP_ITEMS(reading->process, incidents);
    for (size_t i = 0; i < reading->process->incidents.count; i++) {
        struct incident *incident = &reading->capture->incidents[MIN(i, INCIDENT_SLOTS - 1)];
        uint32_t id = counts[i].first_region;
        const struct region *region = id ? BY_ID(reading->regions, id) : NULL;
        incident->count += counts[i].count;
        if (region && !incident->region)
            incident->region = region->name;
    }
}

static void settle_threads(struct reading *reading)
{
    struct capture *capture = reading->capture;
    g_ptr_array_sort(capture->regions, order_regions);
    FOR_EACH (struct region, region, capture->regions) {
        number_threads(region);
        FOR_EACH (struct thread, thread, region->threads) {
            thread_trim(thread, capture);
            if (!reading->merged && !capture_is_deterministic(capture))
                judge_causes(capture, thread);
        }
    }
}

/* `unless_complete` is what the file's lock and its owner's record say. */
static void judge_state(struct reading *reading, enum run_state unless_complete)
{
    struct capture *capture = reading->capture;
    const struct sections *sections = &reading->sections;
    const char *text = NULL;
    if (sections->unknown)
        capture_warn(capture, PP_WARNING_UNKNOWN_RECORDS,
                     intern_format("skipped: %s that only a newer peakprof can read",
                                   fmt_plural(sections->unknown, "record")));
    if (reading->process->complete) {
        capture->state = RUN_COMPLETE;
    } else if (unless_complete == RUN_UNFINISHED || reading->merged) {
        capture->state = unless_complete;
        text = reading->merged ? NULL
                               : "incomplete: the process died, left by exec or _exit, or was "
                                 "still running when this was written";
    } else if (unless_complete == RUN_RUNNING) {
        /* What looks cut or restless is only the owner at work. */
        capture->state = RUN_RUNNING;
        capture_warn(capture, PP_WARNING_INCOMPLETE,
                     intern("incomplete: the process was still running"));
        return;
    } else {
        capture->state = RUN_DIED;
        text = "incomplete: the process died, or left by exec or _exit; every iteration that it "
               "finished is here";
    }
    if (text)
        capture_warn(capture, PP_WARNING_INCOMPLETE, intern(text));
    if (sections->restless)
        capture_warn(capture, PP_WARNING_INCOMPLETE,
                     intern_format("left out as half-written: %s",
                                   fmt_plural(sections->restless, "record")));
    if (sections->cut)
        capture_warn(capture, PP_WARNING_DAMAGED,
                     intern("the file is cut short or damaged; this is what precedes the "
                            "break"));
    if (sections->damaged)
        capture_warn(capture, PP_WARNING_DAMAGED,
                     intern_format("the file is damaged; left out as unsound: %s",
                                   fmt_plural(sections->damaged, "record")));
    if (sections->trailing)
        capture_warn(capture, PP_WARNING_DAMAGED,
                     intern_format("ignored: %s behind the capture's end; "
                                   "`peakprof-report merge` is the way to join captures",
                                   fmt_plural(sections->trailing, "byte")));
    if (sections->cut || sections->damaged || sections->trailing)
        capture->state = RUN_DAMAGED;
}

static void list_own_origin(struct reading *reading)
{
    struct capture *capture = reading->capture;
    uint64_t events = 0;
    FOR_EACH (const struct region, region, capture->regions) {
        events += region->open_jobs;
        FOR_EACH (const struct thread, thread, region->threads) {
            const struct summary *summary = &thread->summary;
            events += 2 * (summary->metrics[0].figures.count + summary->warmup.count +
                           summary->cancelled) +
                      summary->open;
        }
    }
    for (size_t i = 0; i < INCIDENT_SLOTS; i++)
        events += 2 * capture->incidents[i].count;
    capture->origin.progress = reading->process->complete ? UINT64_MAX : events;
    /* A copy that was cut short must yield to a whole one. */
    if (reading->sections.cut)
        capture->origin.progress = 0;
    g_ptr_array_add(capture->origins, g_memdup2(&capture->origin, sizeof(struct origin)));
}

/* MPI ranks share one test's work, and not always in the same way. */
static void list_own_variant(struct reading *reading)
{
    if (!reading->process->variant || reading->process->rank >= 0)
        return;
    FOR_EACH (struct region, region, reading->capture->regions) {
        struct pp_variant variant = {reading->process->variant, 0};
        FOR_EACH (const struct thread, thread, region->threads)
            variant.worst = MAX(variant.worst, thread->summary.metrics[0].figures.max);
        if (variant.worst)
            g_array_append_val(region->variants, variant);
    }
}

/* NULL if it cannot be had. An early copy is given away, unless this is only a trial. */
static struct pp_section *take_peak(struct reading *reading, guint index)
{
    if (!reading->early_peaks)
        return sections_copy(&reading->sections, PP_SECTION_PEAK, index);
    struct pp_section **copy = (struct pp_section **)&reading->early_peaks->pdata[index];
    return reading->tree_claims ? g_memdup2(*copy, (*copy)->size) : g_steal_pointer(copy);
}

static void read_peaks(struct reading *reading)
{
    const GPtrArray *early = reading->early_peaks;
    guint count = early ? early->len : reading->sections.by_type[PP_SECTION_PEAK]->len;
    for (guint i = 0; i < count && reading_charge(reading, 0); i++) {
        reading->peak_number = i + 1;
        const void *bare = BY_ID(reading->bare_peaks, reading->peak_number);
        bool sound = bare ? read_peak(reading, bare)
                          : read_section(reading, PP_SECTION_PEAK, take_peak(reading, i));
        reading->sections.damaged += !sound && !early;
    }
}

static void choose_trees(struct reading *reading)
{
    const GArray *stored = reading->sections.by_type[PP_SECTION_PEAK];
    uint64_t bytes = 0;
    for (guint i = 0; i < stored->len; i++)
        bytes += g_array_index(stored, struct stored_section, i).header.size;
    if (bytes / sizeof(struct pp_path_node) <= tree_room())
        return;
    /* On a copy, so that nothing is counted twice. */
    struct reading trial = *reading;
    g_autoptr(GArray) claims = trial.tree_claims =
        g_array_new(false, false, sizeof(struct tree_claim));
    g_autoptr(GHashTable) bare = trial.bare_peaks = table_by_id(g_free);
    read_peaks(&trial);
    refuse_tree_claims(reading->capture, claims);
    for (guint i = 0; i < claims->len; i++) {
        void *number = g_array_index(claims, struct tree_claim, i).owner;
        void *record;
        g_hash_table_steal_extended(bare, number, NULL, &record);
        g_hash_table_insert(reading->bare_peaks, number, record);
        if (reading->early_peaks)
            g_free(take_peak(reading, GPOINTER_TO_UINT(number) - 1));
    }
}

static void read_waits_beside(struct reading *reading)
{
    g_autofree char *folder = waits_folder_in(reading->folder);
    g_autofree char *path = waits_file_in(reading->folder, reading->process->process_id);
    g_autofree char *bytes = NULL;
    gsize size = 0;
    struct sections own = reading->sections;
    struct sections beside = {0};
    reading->capture->watched = g_file_test(folder, G_FILE_TEST_IS_DIR);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
        !g_file_get_contents(path, &bytes, &size, NULL) ||
        !sections_find(&beside, bytes, size, NULL))
        return;
    reading->sections = beside;
    read_all(reading, PP_SECTION_WARNING);
    read_all(reading, PP_SECTION_MODULE);
    read_all(reading, PP_SECTION_WAIT);
    sections_clear(&reading->sections);
    reading->sections = own;
}

static void read_waits(struct reading *reading)
{
    waits_reading_begin(reading);
    read_all(reading, PP_SECTION_WAIT);
    if (reading->folder && !reading->merged && !capture_is_deterministic(reading->capture))
        read_waits_beside(reading);
    waits_reading_end(reading);
}

static bool read_sections(struct reading *reading, enum run_state unless_complete, GError **error)
{
    if (!read_process(reading, error))
        return false;
    /* The largest items are known by their count, before any memory goes to them. */
    GArray *const *by_type = reading->sections.by_type;
    if ((uint64_t)by_type[PP_SECTION_REGION]->len * sizeof(struct region) +
            (uint64_t)by_type[PP_SECTION_ROW]->len * sizeof(struct thread) >
        reading->memory_limit)
        return refuse_as_too_large(error);
    read_all(reading, PP_SECTION_MERGE);
    read_all(reading, PP_SECTION_WARNING);
    if (!reading->merged)
        resolver_set_process(reading->resolver, reading->process, unless_complete == RUN_RUNNING);
    read_all(reading, PP_SECTION_MODULE);
    read_all(reading, PP_SECTION_SYMBOL);
    read_all(reading, PP_SECTION_ORIGIN);
    read_all(reading, PP_SECTION_REGION);
    read_all(reading, PP_SECTION_ROW);
    read_all(reading, PP_SECTION_HISTOGRAM);
    renumber_unnamed_threads(reading->capture);
    read_incidents(reading);
    if (!reading->merged)
        list_own_origin(reading);
    list_own_variant(reading);
    read_all(reading, PP_SECTION_STACK);
    read_all(reading, PP_SECTION_CALLER);
    choose_trees(reading);
    read_all(reading, PP_SECTION_TREE);
    read_region_trees(reading);
    read_all(reading, PP_SECTION_STRETCHES);
    read_all(reading, PP_SECTION_RUNS);
    read_all(reading, PP_SECTION_LINES);
    read_region_lines(reading);
    read_peaks(reading);
    resolver_mark_partial_regions(reading->resolver);
    read_waits(reading);
    read_all(reading, PP_SECTION_LOG);
    read_all(reading, PP_SECTION_CANDIDATE);
    read_all(reading, PP_SECTION_HAZARD);
    fold_copied_hazards(reading);
    if (!reading_charge(reading, 0))
        return refuse_as_too_large(error);
    reading->capture->memory = reading->memory;
    settle_threads(reading);
    judge_state(reading, unless_complete);
    capture_finish(reading->capture);
    return true;
}

static void reading_clear(struct reading *reading)
{
    g_hash_table_unref(reading->regions);
    g_hash_table_unref(reading->stacks);
    g_hash_table_unref(reading->origins);
    g_hash_table_unref(reading->rows);
    g_hash_table_unref(reading->names);
    g_hash_table_unref(reading->eras);
    stretches_free(reading->stretches);
    g_hash_table_unref(reading->bare_peaks);
    g_ptr_array_unref(reading->pages);
    resolver_free(reading->resolver);
    format1_free(reading->format1);
    sections_clear(&reading->sections);
    g_free(reading->process);
}

static void leave_out_code(struct sections *sections)
{
    static const enum pp_section_type types[] = {
        PP_SECTION_SYMBOL,    PP_SECTION_STACK, PP_SECTION_CALLER,    PP_SECTION_TREE,
        PP_SECTION_STRETCHES, PP_SECTION_RUNS,  PP_SECTION_LINES,     PP_SECTION_PEAK,
        PP_SECTION_WAIT,      PP_SECTION_LOG,   PP_SECTION_CANDIDATE, PP_SECTION_HAZARD};
    for (size_t i = 0; i < PP_COUNT(types); i++)
        g_array_set_size(sections->by_type[types[i]], 0);
}

struct capture *read_capture(struct input input, const char *sysroot, GError **error)
{
    struct sections sections = {0};
    if (!sections_find(&sections, input.bytes, input.size, error))
        return NULL;
    sections.is_mapped_file = input.folder != NULL;
    if (input.depth == WITHOUT_CODE)
        leave_out_code(&sections);
    g_autoptr(Capture) capture = capture_new();
    capture->path = intern("");
    struct reading reading = {.sections = sections,
                              .format1 = format1_new(),
                              .folder = input.folder,
                              .capture = capture,
                              .resolver = resolver_new(capture, sysroot),
                              .memory_limit = memory_limit(),
                              .regions = table_by_id(NULL),
                              .stacks = table_by_id(NULL),
                              .origins = table_by_id(g_free),
                              .rows = table_by_id(g_free),
                              .early_peaks = input.early_peaks,
                              .bare_peaks = table_by_id(g_free),
                              .eras = g_hash_table_new(NULL, NULL),
                              .stretches = stretches_new(),
                              .names = g_hash_table_new(NULL, NULL),
                              .pages = g_ptr_array_new_with_free_func(g_free)};
    bool read = read_sections(&reading, input.unless_complete, error);
    reading_clear(&reading);
    return read ? g_steal_pointer(&capture) : NULL;
}
