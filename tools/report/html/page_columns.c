/* SPDX-License-Identifier: MIT */
/* The long parts of the HTML report, as columns of numbers that a browser need not parse. */
#include <math.h>

#include "page_data.h"
#include "tools/report/export/iterations.h"
#include "tools/report/export/labels.h"
#include "tools/report/model/tree.h"

double *put_columns(struct page_data *page, json_object *object, const char *const *keys,
                    size_t length)
{
    guint first = page->numbers->len;
    guint end = first;
    for (; *keys; keys++) {
        json_object *range = put_array(put_object(object, *keys), "column");
        json_object_array_add(range, json_object_new_uint64(end));
        end += (guint)length;
        json_object_array_add(range, json_object_new_uint64(end));
    }
    return &g_array_index(g_array_set_size(page->numbers, end), double, first);
}

/* Where `raw` is in `texts`, which gets it if it is new. */
static double text_index(json_object *texts, GHashTable *indices, const char *raw)
{
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(indices, raw));
    if (!place) {
        json_object_array_add(texts, json_object_new_string(safe_text(raw)));
        place = g_hash_table_size(indices) + 1;
        g_hash_table_insert(indices, g_strdup(raw), GUINT_TO_POINTER(place));
    }
    return place - 1;
}

json_object *page_histogram(struct page_data *page, const struct summary *summary)
{
    const struct pp_figures *costs = &summary->metrics[0].figures;
    size_t length = summary->bucket_count;
    json_object *object = json_object_new_object();
    double *row = put_columns(page, object, KEYS("low", "high", "count"), length);
    for (size_t i = 0; i < length; i++) {
        unsigned bucket = summary->buckets[i].index;
        row[0] = (double)MAX(pp_bucket_low(bucket), pp_figures_min(costs));
        row[length] = (double)MIN(pp_bucket_high(bucket), costs->max);
        row[2 * length] = (double)summary->buckets[i].count;
        row++;
    }
    return object;
}

static void put_tag_column(struct page_data *page, json_object *object, const GPtrArray *log,
                           const char *key, bool textual)
{
    g_autoptr(GHashTable) indices = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    put(object, "name", json_object_new_string(safe_text(key)));
    json_object *labels = textual ? put_array(object, "labels") : NULL;
    double *value = put_columns(page, object, KEYS("values"), log->len);
    FOR_EACH (const struct logged, logged, log) {
        struct tags rest = logged->tags;
        struct tag tag;
        bool found = false;
        while (!found && tags_next(&rest, &tag))
            found = g_str_equal(tag.key, key);
        if (!found) {
            *value++ = NAN;
        } else if (textual) {
            tag_append_value(g_string_truncate(text, 0), &tag);
            *value++ = text_index(labels, indices, text->str);
        } else {
            *value++ = tag.type == PP_TAG_INT ? (double)tag.integer : tag.real;
        }
    }
}

static void put_tag_columns(struct page_data *page, json_object *object,
                            const struct region *region, const GPtrArray *log)
{
    /* A browser has to hold them all. */
    enum { MOST_NUMBERS = 64 << 20 };
    struct tag_columns columns = {0};
    tag_columns_add_log(&columns, region);
    json_object *tags = put_array(object, "tags");
    guint count =
        MIN(columns.count, (MOST_NUMBERS - MIN(page->numbers->len, MOST_NUMBERS)) / log->len);
    for (guint i = 0; i < count; i++)
        put_tag_column(page, append_object(tags), log, columns.keys[i], columns.textual[i]);
    const char *name = fmt_within(region->name, 60);
    if (columns.dropped)
        json_object_array_add(page->warnings,
                              json_of_text(fmt("%s: %s", name, fmt_dropped_tags(&columns))));
    if (count < columns.count)
        json_object_array_add(
            page->warnings, json_of_text(fmt("%s: the log is too long to plot against its last %s",
                                             name, fmt_plural(columns.count - count, "tag"))));
}

json_object *page_log(struct page_data *page, const struct region *region)
{
    g_autoptr(GPtrArray) log = g_ptr_array_new();
    FOR_EACH (const struct thread, thread, region->threads)
        g_ptr_array_extend(log, thread->log, NULL, NULL);
    size_t length = log->len;
    if (!length)
        return NULL;
    json_object *object = json_object_new_object();
    json_object *threads = put_array(object, "threads");
    double *row = put_columns(page, object, KEYS("thread", "iteration", "cost"), length);
    FOR_EACH (const struct thread, thread, region->threads) {
        double index = (double)json_object_array_length(threads);
        json_object_array_add(threads, json_of_text(fmt_thread_label(thread)));
        FOR_EACH (const struct logged, logged, thread->log) {
            row[0] = index;
            row[length] = (double)logged->iteration;
            row[2 * length] = (double)logged->values[0];
            row++;
        }
    }
    put_tag_columns(page, object, region, log);
    return object;
}

double page_function(struct page_data *page, const char *function)
{
    return text_index(page->functions, page->function_indices, function);
}

double page_rounded(double value)
{
    return value < 100 ? value : round(value);
}

struct tree_row {
    double name, parent, inlined, calls, total, typical;
    const struct call_figures *per_call;
};

/* As page/types.d.ts has it. */
static double inlining(bool inlined, bool apportioned)
{
    return inlined ? 1 + apportioned : 0;
}

/* `real` is the node's twin among the real functions, or that of the one it is inlined in. */
static void add_node(struct page_data *page, GArray *rows, const struct node *node, guint parent,
                     const struct node *real)
{
    guint index = rows->len;
    struct tree_row row = {page_function(page, node->function),
                           parent,
                           inlining(node->inlined, node->apportioned),
                           node->inlined ? 0 : (double)node->calls,
                           (double)node->total,
                           0,
                           real && !node->inlined ? real->per_call : NULL};
    g_array_append_val(rows, row);
    FOR_EACH (const struct node, child, node->children)
        add_node(page, rows, child, index,
                 child->inlined ? real : node_find(real, child->function));
}

static void add_contrast(struct page_data *page, GArray *rows, const struct contrast *node,
                         guint parent)
{
    guint index = rows->len;
    struct tree_row row = {page_function(page, node->function),
                           parent,
                           inlining(node->inlined, node->apportioned),
                           node->subject.calls,
                           round(node->subject.total),
                           page_rounded(node->reference.total),
                           NULL};
    g_array_append_val(rows, row);
    FOR_EACH (const struct contrast, child, node->children)
        if (child->subject.total > 0 || child->subject.calls > 0)
            add_contrast(page, rows, child, index);
}

static json_object *tree_of_rows(struct page_data *page, const GArray *rows, uint64_t samples)
{
    const struct tree_row *row = (const struct tree_row *)rows->data;
    bool has_typical = row->typical > 0;
    size_t length = rows->len;
    json_object *object = json_object_new_object();
    put(object, "unit", json_of_text(fmt_text(page->capture->metrics[0])));
    if (samples)
        put_count(object, "samples", samples);
    double *cell = put_columns(
        page, object,
        KEYS("name", "parent", "inlined", "calls", "total", has_typical ? "typical" : NULL),
        length);
    for (size_t i = 0; i < length; i++, row++, cell++) {
        cell[0] = row->name;
        cell[length] = row->parent;
        cell[2 * length] = row->inlined;
        cell[3 * length] = row->calls;
        cell[4 * length] = row->total;
        if (has_typical)
            cell[5 * length] = row->typical;
    }
    return object;
}

static guint bits_of(uint64_t cost)
{
    return cost ? MIN(64U - (guint)__builtin_clzll(cost), PP_CALL_BUCKETS - 1U) : 0;
}

static void put_per_call(struct page_data *page, json_object *object, const GArray *rows)
{
    g_autoptr(GArray) counts = g_array_new(false, false, sizeof(double));
    size_t length = rows->len;
    double *cell = put_columns(page, object, KEYS("count", "min", "max", "mean", "start"), length);
    for (size_t i = 0; i < length; i++, cell++) {
        const struct call_figures *calls = g_array_index(rows, struct tree_row, i).per_call;
        cell[4 * length] = counts->len;
        if (!calls || !calls->figures.count)
            continue;
        cell[0] = (double)calls->figures.count;
        cell[length] = (double)pp_figures_min(&calls->figures);
        cell[2 * length] = (double)calls->figures.max;
        cell[3 * length] = page_rounded(pp_figures_mean(&calls->figures));
        for (guint bits = bits_of(pp_figures_min(&calls->figures));
             bits <= bits_of(calls->figures.max); bits++)
            g_array_append_vals(counts, &(double){(double)calls_with_bits(calls, bits)}, 1);
    }
    cell = put_columns(page, object, KEYS("histogram"), counts->len);
    for (guint i = 0; i < counts->len; i++)
        cell[i] = g_array_index(counts, double, i);
}

json_object *page_region_tree(struct page_data *page, const struct region *region)
{
    struct node *tree = region_tree_with_inlined(region);
    if (!tree)
        return NULL;
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(struct tree_row));
    add_node(page, rows, tree, 0, region_tree(region));
    json_object *object = tree_of_rows(page, rows, tree->samples);
    if (!tree->samples)
        put_per_call(page, put_object(object, "perCall"), rows);
    node_free(tree);
    return object;
}

json_object *page_peak_tree(struct page_data *page, const struct explanation *explanation)
{
    if (!explanation)
        return NULL;
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(struct tree_row));
    add_contrast(page, rows, explanation->root, 0);
    /* Colours would blame what too few samples cannot. */
    if (explanation->sampled && explanation->change == CHANGE_NONE)
        g_array_index(rows, struct tree_row, 0).typical = 0;
    return tree_of_rows(page, rows, explanation->samples);
}
