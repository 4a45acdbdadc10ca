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
            key = fmt_tag_key(writer->capture, tag.key);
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
    g_string_append_c(json_append_key(event, "stack"), '[');
    for (size_t i = 0; i < peak->stack->count; i++)
        json_append_string(g_string_append(event, i ? "," : ""),
                           fmt_frame(&peak->stack->frames[i]));
    g_string_append_c(event, ']');
}

static void write_slice(struct writer *writer, const char *name, const struct slice *slice,
                        uint64_t start)
{
    GString *event = g_string_assign(writer->event, ",\n{\"ph\":\"X\",\"pid\":1");
    json_append_digits(json_append_key(event, "tid"), writer->track, 1);
    json_append_string(json_append_key(event, "name"), slice->peak ? fmt("%s (peak)", name) : name);
    append_microseconds(json_append_key(event, "ts"), start);
    append_microseconds(json_append_key(event, "dur"), slice->values[MAX(writer->time_metric, 0)]);
    json_append_digits(g_string_append(event, ",\"args\":{\"iteration\":"), slice->iteration, 1);
    for (uint32_t i = 0; i < writer->capture->metric_count; i++)
        if (slice->values[i] != PP_NO_VALUE)
            json_append_digits(json_append_key(event, safe_text(writer->capture->metrics[i])),
                               slice->values[i], 1);
    append_tags(writer, slice->tags);
    if (slice->peak)
        append_findings(writer, slice->peak);
    fputs(g_string_append(event, "}}")->str, writer->out);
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
    GString *title = g_string_truncate(writer->event, 0);
    json_append_string(title, fmt("%s on %s", name, fmt_thread_label(thread)));
    fprintf(
        writer->out,
        ",\n{\"ph\":\"M\",\"pid\":1,\"tid\":%u,\"name\":\"thread_name\",\"args\":{\"name\":%s}}",
        ++writer->track, title->str);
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
    g_autoptr(GString) event = g_string_new(NULL);
    g_autoptr(GString) scratch = g_string_new(NULL);
    g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    int time_metric = capture_is_deterministic(capture) ? -1 : capture_metric(capture, "ns");
    struct writer writer = {out, capture, time_metric, 0, event, scratch, keys};
    const char *scale = time_metric < 0 ? fmt(": %s, drawn as 1 ns each", fmt_metric(capture)) : "";
    json_append_string(event, fmt("%s%s", fmt_text(capture->program), scale));
    fprintf(out,
            "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
            "{\"ph\":\"M\",\"pid\":1,\"name\":\"process_name\",\"args\":{\"name\":%s}}",
            event->str);
    FOR_EACH (const struct part, part, selection->parts)
        write_part(&writer, part);
    fputs("\n]}\n", out);
}
