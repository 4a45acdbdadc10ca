/* SPDX-License-Identifier: MIT */
/* Chrome's trace events, with a track for each region on each thread. They are printed one by one:
 * a million of json-c's objects would take gigabytes. */
#include <math.h>
#include <string.h>

#include "export.h"
#include "iterations.h"
#include "labels.h"
#include "tools/report/view/json_writer.h"

/* An iteration from the log, or one kept whole. */
struct slice {
    uint64_t iteration;
    uint64_t began;
    const uint64_t *values;
    struct tags tags;
    const struct peak *peak; /* or NULL */
};

struct writer {
    FILE *out;
    const struct capture *capture;
    int time_metric; /* negative where there is no real time */
    guint track;
    GString *scratch;
    GHashTable *keys; /* from a tag's key to its name among the arguments */
    /* The one event that serves for every slice, and its parts: */
    json_object *event, *track_number, *name, *start, *duration, *arguments, *iteration;
    json_object *values[PP_MAX_METRICS];
    GPtrArray *extra_keys; /* of the arguments that only this slice has */
};

/* Several times faster than json-c's printf, which would take most of a long log's time. */
static int print_decimal(struct printbuf *buffer, uint64_t value, int decimals)
{
    char text[sizeof("18446744073709551.615")];
    char *at = text + sizeof(text);
    for (int place = 0; value || place <= decimals; place++, value /= 10) {
        if (place && place == decimals)
            *--at = '.';
        *--at = (char)('0' + value % 10);
    }
    return printbuf_memappend(buffer, at, (int)(text + sizeof(text) - at));
}

static int as_count(json_object *count, struct printbuf *buffer, int level, int flags)
{
    (void)level, (void)flags;
    return print_decimal(buffer, json_object_get_uint64(count), 0);
}

static int as_microseconds(json_object *ns, struct printbuf *buffer, int level, int flags)
{
    (void)level, (void)flags;
    return print_decimal(buffer, json_object_get_uint64(ns), 3);
}

static json_object *put_number(json_object *object, const char *key,
                               json_object_to_json_string_fn *print)
{
    json_object *number = json_object_object_get(object, key);
    if (!number)
        put(object, key, number = json_object_new_uint64(0));
    json_object_set_serializer(number, print, NULL, NULL);
    return number;
}

static json_object *event_new(const char *phase)
{
    json_object *event = json_object_new_object();
    put_text(event, "ph", phase);
    json_object_set_uint64(put_number(event, "pid", as_count), 1);
    return event;
}

static void prepare_event(struct writer *writer)
{
    json_object *event = writer->event = event_new("X");
    writer->track_number = put_number(event, "tid", as_count);
    put(event, "name", writer->name = json_of_text(""));
    writer->start = put_number(event, "ts", as_microseconds);
    writer->duration = put_number(event, "dur", as_microseconds);
    writer->arguments = put_object(event, "args");
    writer->iteration = put_number(writer->arguments, "iteration", as_count);
    for (uint32_t i = 0; i < writer->capture->metric_count; i++)
        writer->values[i] =
            put_number(writer->arguments, safe_text(writer->capture->metrics[i]), as_count);
}

static void print_event(FILE *out, const char *separator, json_object *event)
{
    fputs(separator, out);
    fputs(json_text(event), out);
}

/* Of the process, or else of the current track. */
static void write_title(const struct writer *writer, const char *title)
{
    json_object *event = event_new("M");
    if (writer->track)
        put_count(event, "tid", writer->track);
    put_text(event, "name", writer->track ? "thread_name" : "process_name");
    put(put_object(event, "args"), "name", json_of_text(title));
    print_event(writer->out, writer->track ? ",\n" : "\n", event);
    json_object_put(event);
}

/* Takes `value`. It never replaces a part that the writer points to. */
static void put_extra(struct writer *writer, const char *key, json_object *value)
{
    if (json_object_object_get(writer->arguments, key)) {
        json_object_put(value);
        return;
    }
    json_object_object_add_ex(writer->arguments, key, value,
                              JSON_C_OBJECT_ADD_KEY_IS_NEW | JSON_C_OBJECT_KEY_IS_CONSTANT);
    g_ptr_array_add(writer->extra_keys, (void *)key);
}

static json_object *tag_value(GString *scratch, const struct tag *tag)
{
    if (tag->type == PP_TAG_INT) {
        json_object *number = json_object_new_int64(tag->integer);
        if (tag->integer >= 0)
            json_object_set_serializer(number, as_count, NULL, NULL);
        return number;
    }
    const char *text = safe_value(scratch, tag);
    return tag->type == PP_TAG_DOUBLE && isfinite(tag->real)
               ? json_object_new_double_s(tag->real, text)
               : json_object_new_string(text);
}

static void put_tags(struct writer *writer, struct tags tags)
{
    for (struct tag tag; tags_next(&tags, &tag);) {
        const char *key = g_hash_table_lookup(writer->keys, tag.key);
        if (!key) {
            key = fmt_tag_key(writer->capture, tag.key);
            g_hash_table_insert(writer->keys, g_strdup(tag.key), (void *)key);
        }
        put_extra(writer, key, tag_value(writer->scratch, &tag));
    }
}

static void put_findings(struct writer *writer, const struct peak *peak)
{
    put_extra(writer, "thread", json_of_text(fmt_peak_thread_label(peak)));
    if (peak->cause != CAUSE_NONE)
        put_extra(writer, "cause", json_of_text(fmt_cause(writer->capture, peak)));
    json_object *stack = json_object_new_array();
    for (size_t i = 0; i < peak->stack->count; i++)
        json_object_array_add(stack, json_of_text(fmt_frame(&peak->stack->frames[i])));
    put_extra(writer, "stack", stack);
}

static void write_slice(struct writer *writer, const char *name, const struct slice *slice,
                        uint64_t start)
{
    json_object_set_uint64(writer->track_number, writer->track);
    json_object_set_string(writer->name, slice->peak ? fmt("%s (peak)", name) : name);
    json_object_set_uint64(writer->start, start);
    json_object_set_uint64(writer->duration, slice->values[MAX(writer->time_metric, 0)]);
    json_object_set_uint64(writer->iteration, slice->iteration);
    for (uint32_t i = 0; i < writer->capture->metric_count; i++)
        json_object_set_uint64(writer->values[i], slice->values[i]);
    put_tags(writer, slice->tags);
    if (slice->peak)
        put_findings(writer, slice->peak);
    print_event(writer->out, ",\n", writer->event);
    FOR_EACH (const char, key, writer->extra_keys)
        json_object_object_del(writer->arguments, key);
    g_ptr_array_set_size(writer->extra_keys, 0);
}

/* A peak comes before its own entry in the log. */
static int order_slices(const void *first, const void *second)
{
    const struct slice *a = first;
    const struct slice *b = second;
    int order =
        a->began != b->began ? ORDER(a->began, b->began) : ORDER(a->iteration, b->iteration);
    return order ? order : ORDER(!a->peak, !b->peak);
}

static GArray *slices_of(const struct thread *thread, const GPtrArray *peaks, bool with_log)
{
    GArray *slices = g_array_new(false, false, sizeof(struct slice));
    FOR_EACH (const struct peak, peak, peaks) {
        struct slice slice = {peak->iteration, peak->began, peak->values, peak->tags, peak};
        if (peak->thread == thread)
            g_array_append_val(slices, slice);
    }
    for (guint i = 0; with_log && i < thread->log->len; i++) {
        const struct logged *logged = thread->log->pdata[i];
        struct slice slice = {logged->iteration, logged->began, logged->values, logged->tags, NULL};
        g_array_append_val(slices, slice);
    }
    g_array_sort(slices, order_slices);
    return slices;
}

static void write_track(struct writer *writer, const struct region *region,
                        const struct thread *thread, const GArray *slices)
{
    const char *name = fmt_text(region->name);
    writer->track++;
    write_title(writer, fmt("%s on %s", name, fmt_thread_label(thread)));
    /* With no real time, iterations follow one another, and one that was not kept takes the mean.
     * The gap keeps a reader's rounding from making neighbours overlap. */
    const uint64_t gap = 1;
    uint64_t mean = round_to_count(pp_figures_mean(&thread->summary.metrics[0].figures));
    uint64_t end = 0;
    const struct slice *last = NULL;
    for (guint i = 0; i < slices->len; i++) {
        const struct slice *slice = &g_array_index(slices, struct slice, i);
        if (last && last->peak && !slice->peak && last->began == slice->began &&
            last->iteration == slice->iteration)
            continue;
        uint64_t next = last ? last->iteration + 1 : 0;
        uint64_t start = end + (slice->iteration - MIN(next, slice->iteration)) * mean;
        write_slice(writer, name, slice, writer->time_metric < 0 ? start : slice->began);
        end = start + slice->values[0] + gap;
        last = slice;
    }
}

static void write_part(struct writer *writer, const struct part *part)
{
    g_autoptr(GPtrArray) peaks = part_peaks(part);
    FOR_EACH (const struct thread, thread, part->region->threads) {
        g_autoptr(GArray) slices = slices_of(thread, peaks, !part->peak);
        if (slices->len)
            write_track(writer, part->region, thread, slices);
    }
}

void export_trace(FILE *out, const struct selection *selection)
{
    const struct capture *capture = selection->capture;
    g_autoptr(GPtrArray) extra_keys = g_ptr_array_new();
    g_autoptr(GString) scratch = g_string_new(NULL);
    g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    int time_metric = capture_is_deterministic(capture) ? -1 : capture_metric(capture, "ns");
    struct writer writer = {
        out, capture, time_metric, .scratch = scratch, .keys = keys, .extra_keys = extra_keys};
    prepare_event(&writer);
    const char *scale = time_metric < 0 ? fmt(": %s, drawn as 1 ns each", fmt_metric(capture)) : "";
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", out);
    write_title(&writer, fmt("%s%s", fmt_text(capture->program), scale));
    FOR_EACH (const struct part, part, selection->parts)
        write_part(&writer, part);
    fputs("\n]}\n", out);
    json_object_put(writer.event);
}
