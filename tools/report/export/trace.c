/* SPDX-License-Identifier: MIT */
/* Chrome's trace events, with a track for each region on each thread of each process. They are
 * printed one by one: a million of json-c's objects would take gigabytes. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "export.h"
#include "iterations.h"
#include "labels.h"
#include "tools/report/model/order.h"
#include "tools/report/util/hashing.h"
#include "tools/report/view/json_writer.h"

/* An iteration from the log, or one kept whole. */
struct slice {
    uint64_t process;   /* origin_key() */
    const char *thread; /* its name, which a row of ended threads does not give */
    uint64_t iteration;
    uint64_t began;
    const uint64_t *values;
    struct tags tags;
    const struct peak *peak; /* or NULL */
};

struct process {
    guint number;                /* 0 until it has a track */
    uint64_t start;              /* on the common axis */
    const struct origin *origin; /* or NULL */
};

struct writer {
    FILE *out;
    const struct capture *capture;
    int time_metric; /* negative where there is no real time */
    guint track;
    guint process_count;
    GHashTable *processes;         /* struct process, by origin_key() */
    const struct process *process; /* of this track */
    const struct region *region;   /* likewise */
    uint64_t job_count;
    GString *event;
    GString *scratch;
    GHashTable *keys; /* from a tag's key to its name among the arguments */
};

static void append_microseconds(GString *event, uint64_t ns)
{
    json_append_digits(event, ns / 1000, 1);
    json_append_digits(g_string_append_c(event, '.'), ns % 1000, 3);
}

static void append_tags(struct writer *writer, struct tags tags)
{
    for (struct tag tag; tags_next(&tags, &tag);) {
        const char *key = g_hash_table_lookup(writer->keys, tag.key);
        if (!key) {
            /* Only a trace has fields of these names. */
            bool is_ours = g_str_equal(tag.key, "job") || g_str_equal(tag.key, "parts");
            key = is_ours ? fmt("tag:%s", tag.key) : fmt_tag_key(writer->capture, tag.key);
            g_hash_table_insert(writer->keys, g_strdup(tag.key), (void *)key);
        }
        json_append_key(writer->event, key);
        if (tag.type == PP_TAG_INT || (tag.type == PP_TAG_DOUBLE && isfinite(tag.real)))
            tag_append_value(writer->event, &tag);
        else
            json_append_string(writer->event, safe_value(writer->scratch, &tag));
    }
}

static void append_findings(struct writer *writer, const struct peak *peak)
{
    GString *event = writer->event;
    json_append_string(json_append_key(event, "thread"), fmt_peak_thread_label(peak));
    if (peak->cause != CAUSE_NONE)
        json_append_string(json_append_key(event, "cause"), fmt_cause(writer->capture, peak));
    if (peak->visit_count)
        json_append_string(json_append_key(event, "job"), fmt_job(writer->capture, peak));
    for (guint i = 0; peak->parts && i < peak->parts->len; i++) {
        g_string_append(i ? event : json_append_key(event, "parts"), i ? "," : "[");
        json_append_string(event, fmt_part(writer->capture, writer->region, peak,
                                           &g_array_index(peak->parts, struct nested, i)));
    }
    g_string_append(event, peak->parts ? "]" : "");
    g_string_append_c(json_append_key(event, "stack"), '[');
    for (size_t i = 0; i < peak->stack->count; i++)
        json_append_string(g_string_append(event, i ? "," : ""),
                           fmt_frame(&peak->stack->frames[i]));
    g_string_append_c(event, ']');
}

/* The events of a job share an id, since those of one track could not overlap. */
static GString *start_event(struct writer *writer, char phase, const char *name, uint64_t time)
{
    GString *event = g_string_assign(writer->event, ",\n{\"ph\":\"");
    g_string_append_c(g_string_append_c(event, phase), '"');
    json_append_digits(json_append_key(event, "pid"), writer->process->number, 1);
    json_append_digits(json_append_key(event, "tid"), writer->track, 1);
    json_append_string(json_append_key(event, "name"), name);
    append_microseconds(json_append_key(event, "ts"), time);
    if (phase != 'X')
        json_append_digits(g_string_append(event, ",\"cat\":\"job\",\"id\":"), writer->job_count,
                           1);
    return event;
}

static void write_event(struct writer *writer, char phase, const char *name, uint64_t time)
{
    fputs(g_string_append_c(start_event(writer, phase, name, time), '}')->str, writer->out);
}

static int order_visits(const void *first, const void *second)
{
    return ORDER(((const struct pp_visit *)first)->began, ((const struct pp_visit *)second)->began);
}

/* A job's longest visits, but for those that overlap an earlier one. */
static void write_visits(struct writer *writer, const struct peak *peak, uint64_t start)
{
    struct pp_visit visits[PP_KEPT_VISITS];
    qsort(memcpy(visits, peak->visits, sizeof(visits)), PP_KEPT_VISITS, sizeof(*visits),
          order_visits);
    uint64_t free_from = peak->began;
    uint64_t end = peak->began + peak->values[writer->time_metric];
    for (const struct pp_visit *visit = visits; visit < visits + PP_KEPT_VISITS; visit++) {
        if (visit->began < free_from || visit->began >= MIN(visit->ended, end))
            continue;
        free_from = MIN(visit->ended, end);
        write_event(writer, 'b', "running", start + visit->began - peak->began);
        write_event(writer, 'e', "running", start + free_from - peak->began);
    }
}

/* Only a part that ran once has a known place, and a pause may have moved even that. */
static void write_parts(struct writer *writer, const struct peak *peak, uint64_t start)
{
    for (guint i = 0; peak->parts && i < peak->parts->len; i++) {
        const struct nested *part = &g_array_index(peak->parts, struct nested, i);
        uint64_t offset = part->began - peak->began;
        if (part->count > 1 || offset > peak->values[0] || part->cost > peak->values[0] - offset)
            continue;
        GString *event = start_event(writer, 'X', fmt_text(part->region), start + offset);
        append_microseconds(json_append_key(event, "dur"), part->cost);
        fputs(g_string_append(event, ",\"cat\":\"part\"}")->str, writer->out);
    }
}

static void write_slice(struct writer *writer, const char *region, const struct slice *slice,
                        uint64_t start)
{
    const char *name = slice->peak ? fmt("%s (peak)", region) : region;
    uint64_t duration = slice->values[MAX(writer->time_metric, 0)];
    bool may_overlap = writer->region->jobs && writer->time_metric >= 0;
    writer->job_count++;
    GString *event = start_event(writer, may_overlap ? 'b' : 'X', name, start);
    if (!may_overlap)
        append_microseconds(json_append_key(event, "dur"), duration);
    json_append_digits(g_string_append(event, ",\"args\":{\"iteration\":"), slice->iteration, 1);
    for (uint32_t i = 0; i < writer->capture->metric_count; i++)
        if (slice->values[i] != PP_NO_VALUE)
            json_append_digits(json_append_key(event, safe_text(writer->capture->metrics[i])),
                               slice->values[i], 1);
    append_tags(writer, slice->tags);
    if (slice->peak)
        append_findings(writer, slice->peak);
    fputs(g_string_append(event, "}}")->str, writer->out);
    if (slice->peak && may_overlap)
        write_visits(writer, slice->peak, start);
    else if (slice->peak && writer->time_metric == 0)
        write_parts(writer, slice->peak, start);
    if (may_overlap)
        write_event(writer, 'e', name, start + duration);
}

static int order_tracks(const struct slice *a, const struct slice *b)
{
    if (a->process != b->process)
        return ORDER(a->process, b->process);
    return a->thread == b->thread ? 0 : strcmp(a->thread, b->thread);
}

/* A peak comes before its own entry in the log. */
static int order_slices(const void *first, const void *second)
{
    const struct slice *a = first;
    const struct slice *b = second;
    int order = order_tracks(a, b);
    if (!order)
        order =
            a->began != b->began ? ORDER(a->began, b->began) : ORDER(a->iteration, b->iteration);
    return order ? order : ORDER(!a->peak, !b->peak);
}

static GArray *slices_of(const struct thread *thread, const GPtrArray *peaks, bool with_log)
{
    GArray *slices = g_array_new(false, false, sizeof(struct slice));
    FOR_EACH (const struct peak, peak, peaks) {
        struct slice slice = {origin_key(&peak->origin),
                              thread->folded > 1 ? peak->thread_name : thread->name,
                              peak->iteration,
                              peak->began,
                              peak->values,
                              peak->tags,
                              peak};
        if (peak->thread == thread)
            g_array_append_val(slices, slice);
    }
    for (guint i = 0; with_log && i < thread->log->len; i++) {
        const struct logged *logged = thread->log->pdata[i];
        struct slice slice = {
            logged->process, thread->name, logged->iteration, logged->began, logged->values,
            logged->tags,    NULL};
        g_array_append_val(slices, slice);
    }
    g_array_sort(slices, order_slices);
    return slices;
}

static struct process *process_of(const struct writer *writer, uint64_t key)
{
    struct process *process = g_hash_table_lookup(writer->processes, &key);
    if (!process)
        g_hash_table_insert(writer->processes, g_memdup2(&key, sizeof(key)),
                            process = g_new0(struct process, 1));
    return process;
}

/* The axis starts with the first process. */
static void place_processes(const struct writer *writer)
{
    uint64_t first = UINT64_MAX;
    FOR_EACH (const struct origin, origin, writer->capture->origins)
        if (origin->clock_zero)
            first = MIN(first, origin->clock_zero);
    FOR_EACH (const struct origin, origin, writer->capture->origins)
        *process_of(writer, origin_key(origin)) =
            (struct process){0, origin->clock_zero ? origin->clock_zero - first : 0, origin};
}

static void enter_process(struct writer *writer, uint64_t key)
{
    const struct capture *capture = writer->capture;
    struct process *process = process_of(writer, key);
    writer->process = process;
    if (process->number)
        return;
    process->number = ++writer->process_count;
    const char *pid = capture->processes > 1 && process->origin
                          ? fmt(" (pid %" G_GUINT64_FORMAT ")", process->origin->pid)
                          : "";
    const char *scale =
        writer->time_metric < 0 ? fmt(": %s, drawn as 1 ns each", fmt_metric(capture)) : "";
    GString *title = g_string_truncate(writer->event, 0);
    json_append_string(title, fmt("%s%s%s", fmt_text(capture->program), pid, scale));
    fprintf(writer->out,
            "%s\n{\"ph\":\"M\",\"pid\":%u,\"name\":\"process_name\",\"args\":{\"name\":%s}}",
            process->number > 1 ? "," : "", process->number, title->str);
}

static void write_track(struct writer *writer, const struct region *region,
                        const struct thread *thread, const struct slice *slices, guint count)
{
    const char *name = fmt_text(region->name);
    writer->region = region;
    enter_process(writer, slices->process);
    GString *title = g_string_truncate(writer->event, 0);
    json_append_string(title,
                       fmt("%s on %s", name,
                           slices->thread == thread->name ? fmt_thread_label(thread)
                                                          : fmt_peak_thread_label(slices->peak)));
    fprintf(
        writer->out,
        ",\n{\"ph\":\"M\",\"pid\":%u,\"tid\":%u,\"name\":\"thread_name\",\"args\":{\"name\":%s}}",
        writer->process->number, ++writer->track, title->str);
    /* With no real time, iterations follow one another, and one that was not kept takes the mean.
     * The gap keeps a reader's rounding from making neighbours overlap. */
    const uint64_t gap = 1;
    uint64_t mean = round_to_count(pp_figures_mean(&thread->summary.metrics[0].figures));
    uint64_t end = 0;
    const struct slice *last = NULL;
    for (const struct slice *slice = slices; slice < slices + count; slice++) {
        if (last && last->peak && !slice->peak && last->began == slice->began &&
            last->iteration == slice->iteration)
            continue;
        uint64_t next = last ? last->iteration + 1 : 0;
        uint64_t start = end + (slice->iteration - MIN(next, slice->iteration)) * mean;
        write_slice(writer, name, slice,
                    writer->time_metric < 0 ? start : writer->process->start + slice->began);
        end = start + slice->values[0] + gap;
        last = slice;
    }
}

static void write_part(struct writer *writer, const struct part *part)
{
    g_autoptr(GPtrArray) peaks = part_peaks(part);
    FOR_EACH (const struct thread, thread, part->region->threads) {
        g_autoptr(GArray) slices = slices_of(thread, peaks, !part->peak);
        for (guint first = 0, count; first < slices->len; first += count) {
            const struct slice *track = &g_array_index(slices, struct slice, first);
            for (count = 1; first + count < slices->len && !order_tracks(track, track + count);)
                count++;
            write_track(writer, part->region, thread, track, count);
        }
    }
}

void export_trace(FILE *out, const struct selection *selection)
{
    const struct capture *capture = selection->capture;
    g_autoptr(GString) event = g_string_new(NULL);
    g_autoptr(GString) scratch = g_string_new(NULL);
    g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    int time_metric = capture_is_deterministic(capture) ? -1 : capture_metric(capture, "ns");
    g_autoptr(GHashTable) processes =
        g_hash_table_new_full(hash_word, g_int64_equal, g_free, g_free);
    struct writer writer = {.out = out,
                            .capture = capture,
                            .time_metric = time_metric,
                            .processes = processes,
                            .event = event,
                            .scratch = scratch,
                            .keys = keys};
    place_processes(&writer);
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", out);
    FOR_EACH (const struct part, part, selection->parts)
        write_part(&writer, part);
    if (!writer.process_count)
        enter_process(&writer, 0);
    fputs("\n]}\n", out);
}
