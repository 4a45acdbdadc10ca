/* SPDX-License-Identifier: MIT */
/* pprof's gzipped protocol buffer. Joined messages read as one, so each string, function and
 * sample is packed as a profile of its own, and nothing has to be held. */
#include <string.h>

#include "gzip.h"
#include "iterations.h"
#include "labels.h"
#include "line_shares.h"
#include "tools/report/export/profile.pb-c.h"

enum { MAPPING_ID = 1, MOST_FRAMES = MAX_TREE_DEPTH + 2 };

struct writer {
    const struct capture *capture;
    GByteArray *bytes;
    GHashTable *strings;          /* to their index */
    GHashTable *functions;        /* from a name and a file, as a stack of one, to their id */
    GHashTable *locations;        /* from stacks to their id */
    GPtrArray *labels;            /* Pprof__Label, for the next samples */
    uint64_t frames[MOST_FRAMES]; /* filled from the end, as the innermost comes first */
};

static void append(struct writer *writer, const Pprof__Profile *piece)
{
    guint end = writer->bytes->len;
    g_byte_array_set_size(writer->bytes, end + (guint)pprof__profile__get_packed_size(piece));
    pprof__profile__pack(piece, writer->bytes->data + end);
}

static int64_t string_index(struct writer *writer, const char *text)
{
    void *known;
    if (g_hash_table_lookup_extended(writer->strings, text, NULL, &known))
        return GPOINTER_TO_UINT(known);
    guint index = g_hash_table_size(writer->strings);
    char *copy = g_strdup(text);
    g_hash_table_insert(writer->strings, copy, GUINT_TO_POINTER(index));
    Pprof__Profile piece = PPROF__PROFILE__INIT;
    piece.n_strings = 1;
    piece.strings = &copy;
    append(writer, &piece);
    return index;
}

static uint64_t function_id(struct writer *writer, const struct frame *frame)
{
    const struct stack *key = intern_stack(&(struct frame){frame->function, frame->file, 0}, 1);
    guint id = GPOINTER_TO_UINT(g_hash_table_lookup(writer->functions, key));
    if (id)
        return id;
    id = g_hash_table_size(writer->functions) + 1;
    g_hash_table_insert(writer->functions, (void *)key, GUINT_TO_POINTER(id));
    Pprof__Function function = PPROF__FUNCTION__INIT;
    Pprof__Profile piece = PPROF__PROFILE__INIT;
    function.id = id;
    function.name = string_index(writer, fmt_frame_name(frame->function));
    if (frame->file)
        function.filename = string_index(writer, safe_text(exported_path(frame->file)));
    piece.n_functions = 1;
    piece.functions = (Pprof__Function *[]){&function};
    append(writer, &piece);
    return id;
}

static uint64_t location_id(struct writer *writer, const struct stack *frames)
{
    guint id = GPOINTER_TO_UINT(g_hash_table_lookup(writer->locations, frames));
    if (id)
        return id;
    id = g_hash_table_size(writer->locations) + 1;
    g_hash_table_insert(writer->locations, (void *)frames, GUINT_TO_POINTER(id));
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < frames->count; i++) {
        Pprof__Line line = PPROF__LINE__INIT;
        line.function_id = function_id(writer, &frames->frames[i]);
        line.line = (int64_t)MIN(frames->frames[i].line, (uint64_t)INT32_MAX);
        g_ptr_array_add(lines, g_memdup2(&line, sizeof(line)));
    }
    Pprof__Location location = PPROF__LOCATION__INIT;
    Pprof__Profile piece = PPROF__PROFILE__INIT;
    location.id = id;
    location.mapping_id = MAPPING_ID;
    location.n_lines = lines->len;
    location.lines = (Pprof__Line **)lines->pdata;
    piece.n_locations = 1;
    piece.locations = (Pprof__Location *[]){&location};
    append(writer, &piece);
    return id;
}

static void write_samples(struct writer *writer, struct line_shares *shares,
                          const struct node *node, size_t depth)
{
    uint64_t *frames = &writer->frames[MOST_FRAMES - depth];
    const GArray *own = line_shares_take(shares, node);
    for (guint i = 0; i < own->len; i++) {
        const struct line_share *share = &g_array_index(own, struct line_share, i);
        *frames = location_id(writer, share->frames);
        Pprof__Sample sample = PPROF__SAMPLE__INIT;
        Pprof__Profile piece = PPROF__PROFILE__INIT;
        sample.n_location_ids = depth;
        sample.location_ids = frames;
        sample.n_labels = writer->labels->len;
        sample.labels = (Pprof__Label **)writer->labels->pdata;
        sample.n_values = piece.n_samples = 1;
        sample.values = (int64_t[]){(int64_t)MIN(share->cost, (uint64_t)INT64_MAX)};
        piece.samples = (Pprof__Sample *[]){&sample};
        append(writer, &piece);
    }
    FOR_EACH (const struct node, child, node->children) {
        *frames = location_id(writer, frames_of_call(node, child));
        write_samples(writer, shares, child, depth + 1);
    }
}

/* Numbers go as text too: pprof drops a numeric label that is 0, and has none for fractions. */
static void add_label(struct writer *writer, const char *key, const char *text)
{
    Pprof__Label label = PPROF__LABEL__INIT;
    label.key = string_index(writer, key);
    label.text = string_index(writer, text);
    g_ptr_array_add(writer->labels, g_memdup2(&label, sizeof(label)));
}

static void add_peak_labels(struct writer *writer, const struct peak *peak)
{
    add_label(writer, "iteration", fmt("%" G_GUINT64_FORMAT, peak->iteration));
    add_label(writer, "thread", fmt_peak_thread_label(peak));
    if (peak->cause != CAUSE_NONE)
        add_label(writer, "cause", cause_name(peak->cause));
    g_autoptr(GString) scratch = g_string_new(NULL);
    struct tag tag;
    for (struct tags rest = peak->tags; tags_next(&rest, &tag);)
        add_label(writer, fmt_tag_key(writer->capture, tag.key), safe_value(scratch, &tag));
}

/* Takes `paths`, which may have no root. */
static void write_paths(struct writer *writer, struct paths paths, const struct region *region,
                        const struct peak *peak)
{
    if (!paths.root)
        return;
    g_ptr_array_set_size(writer->labels, 0);
    add_label(writer, "region", fmt_text(region->name));
    if (peak)
        add_peak_labels(writer, peak);
    struct line_shares *shares = line_shares_new(&paths);
    write_samples(writer, shares, paths.root, 1);
    line_shares_free(shares);
    paths_clear(&paths);
}

/* Tags belong to iterations, so those kept whole are set apart from the region's sum. */
static void write_part(struct writer *writer, const struct part *part)
{
    const struct region *region = part->region;
    struct paths paths = paths_of(part);
    if (!part->peak) {
        g_autoptr(GPtrArray) peaks = part_peaks(part);
        FOR_EACH (const struct peak, peak, peaks)
            write_paths(writer, paths_take(&paths, part, peak), region, peak);
    }
    write_paths(writer, paths, region, part->peak);
}

static void write_header(struct writer *writer)
{
    const char *metric = fmt_text(writer->capture->metrics[0]);
    bool is_time = strcmp(metric, "ns") == 0;
    Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    Pprof__Profile piece = PPROF__PROFILE__INIT;
    string_index(writer, ""); /* the format wants it first */
    type.type = string_index(writer, is_time ? "elapsed" : metric);
    type.unit = string_index(writer, is_time ? "nanoseconds" : "count");
    mapping.id = MAPPING_ID;
    mapping.filename = string_index(writer, fmt_text(writer->capture->program));
    mapping.has_functions = mapping.has_filenames = true;
    mapping.has_line_numbers = mapping.has_inline_frames = true;
    piece.n_sample_types = piece.n_mappings = piece.n_comments = 1;
    piece.sample_types = (Pprof__ValueType *[]){&type};
    piece.mappings = (Pprof__Mapping *[]){&mapping};
    piece.comments = (int64_t[]){string_index(writer, fmt_metric(writer->capture))};
    append(writer, &piece);
}

void export_pprof(FILE *out, const struct selection *selection)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    g_autoptr(GHashTable) strings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) functions = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) locations = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
    struct writer writer = {selection->capture, bytes, strings, functions, locations, labels, {0}};
    write_header(&writer);
    FOR_EACH (const struct part, part, selection->parts)
        write_part(&writer, part);
    g_autoptr(GBytes) packed = gzip_bytes(bytes->data, bytes->len);
    fwrite(g_bytes_get_data(packed, NULL), 1, g_bytes_get_size(packed), out);
}
