/* SPDX-License-Identifier: MIT */
#include "drawing.h"

#include <math.h>
#include <stdlib.h>

#include "terminal.h"

enum { MAX_INDENT = 24, LONG_CHAIN = 8 };

const char *fmt_bars(const struct summary *summary, unsigned columns)
{
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const struct pp_figures *figures = &summary->metrics[0].figures;
    double low = log1p((double)pp_figures_min(figures));
    double range = log1p((double)figures->max) - low;
    double *heights = g_new0(double, columns);
    double tallest = 1;
    for (size_t k = 0; k < summary->bucket_count; k++) {
        unsigned i = summary->buckets[k].index;
        double middle = ((double)pp_bucket_low(i) + (double)pp_bucket_high(i)) / 2;
        double place = range <= 0 || i == pp_bucket(pp_figures_min(figures)) ? 0
                       : i == pp_bucket(figures->max)                        ? 1
                                                      : (log1p(middle) - low) / range;
        double *height = &heights[MIN(round_to_count(place * (columns - 1)), columns - 1)];
        *height += (double)summary->buckets[k].count;
        tallest = MAX(tallest, *height);
    }
    g_autoptr(GString) text = g_string_new(NULL);
    for (unsigned i = 0; i < columns; i++) {
        double level = heights[i] > 1 ? log(heights[i]) / log(tallest) : 0;
        g_string_append(text, heights[i] > 0 ? bars[round_to_count(level * 7)] : " ");
    }
    g_free(heights);
    return fmt("%s", text->str);
}

struct drawing {
    struct table *table;
    const struct explanation *explanation;
    const char *metric;
    GHashTable *shown;
    bool has_reference;
    guint most_rows;
};

/* A path matters by its cost or by its change, each against the root's. */
static double weight_of(const struct contrast *node, const struct contrast *root)
{
    double change = fabs(node->subject.total - node->reference.total);
    double root_change = fabs(root->subject.total - root->reference.total);
    return MAX(node->subject.total / MAX(root->subject.total, 1),
               root_change >= 1 ? change / root_change : 0);
}

/* The headline's path, and then the weightiest paths next to those already chosen. */
static void choose_rows(struct drawing *drawing)
{
    const struct contrast *root = drawing->explanation->root;
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    g_ptr_array_add(chosen, (void *)root);
    g_ptr_array_extend(chosen, drawing->explanation->path, NULL, NULL);
    FOR_EACH (void, node, chosen)
        g_hash_table_add(drawing->shown, node);
    for (guint rows = drawing->most_rows < TREE_ROWS ? chosen->len
                                                     : MIN(chosen->len, TREE_ROWS - 6);
         rows < drawing->most_rows; rows++) {
        struct contrast *best = NULL;
        double best_weight = 0.02;
        FOR_EACH (const struct contrast, parent, chosen) {
            FOR_EACH (struct contrast, child, parent->children) {
                double weight = weight_of(child, root);
                if (weight > best_weight && !g_hash_table_contains(drawing->shown, child)) {
                    best = child;
                    best_weight = weight;
                }
            }
        }
        if (!best)
            break;
        g_ptr_array_add(chosen, best);
        g_hash_table_add(drawing->shown, best);
    }
}

static const char *fmt_cost(const struct drawing *drawing, double cost)
{
    return cost <= 0 ? "-" : cost < 0.5 ? "<1" : fmt_value(round_to_count(cost), drawing->metric);
}

static const char *fmt_calls(const struct drawing *drawing, const struct contrast *node,
                             double calls)
{
    return drawing->explanation->sampled || node->inlined ? ""
           : calls > 0                                    ? fmt_number(calls)
                                                          : "-";
}

static void add_row(struct drawing *drawing, const struct contrast *node, unsigned depth,
                    const char *name)
{
    double excess = node->subject.total - node->reference.total;
    const char *change = fabs(excess) < 0.5
                             ? "0"
                             : fmt("%s%s", excess > 0 ? "+" : "-", fmt_cost(drawing, fabs(excess)));
    bool both = drawing->has_reference;
    const char *label = depth > MAX_INDENT ? fmt("%*s[%u] %s", MAX_INDENT, "", depth, name)
                                           : fmt("%*s%s", (int)depth, "", name);
    if (node->inlined)
        label = fmt("%s (inlined)", label);
    table_row(drawing->table,
              fmt("%s%s", node->apportioned ? "~" : "", fmt_cost(drawing, node->subject.total)),
              fmt_calls(drawing, node, node->subject.calls),
              both ? fmt_cost(drawing, node->reference.total) : "",
              both ? fmt_calls(drawing, node, node->reference.calls) : "", both ? change : "",
              label);
}

static const struct contrast *only_shown_child(const struct drawing *drawing,
                                               const struct contrast *node)
{
    const struct contrast *only = NULL;
    FOR_EACH (const struct contrast, child, node->children) {
        if (g_hash_table_contains(drawing->shown, child)) {
            if (only)
                return NULL;
            only = child;
        }
    }
    return only;
}

static void add_rows(struct drawing *drawing, const struct contrast *node, unsigned depth)
{
    add_row(drawing, node, depth,
            depth ? fmt_function(node->function, FUNCTION_COLUMNS) : fmt_text(node->function));
    unsigned chain = 0;
    for (const struct contrast *at = node; (at = only_shown_child(drawing, at));)
        chain++;
    bool is_short = drawing->most_rows < TREE_ROWS;
    if (is_short ? !depth && chain >= drawing->most_rows
                 : chain > 2 * LONG_CHAIN && depth >= LONG_CHAIN / 2) {
        unsigned skipped = is_short ? chain + 2 - drawing->most_rows : chain - LONG_CHAIN;
        for (unsigned i = 0; i < skipped; i++)
            node = only_shown_child(drawing, node);
        add_row(
            drawing, node, ++depth,
            fmt("(%u levels down to) %s", skipped, fmt_function(node->function, FUNCTION_COLUMNS)));
    }
    FOR_EACH (const struct contrast, child, node->children)
        if (g_hash_table_contains(drawing->shown, child))
            add_rows(drawing, child, depth + 1);
}

void draw_contrast(FILE *out, const struct explanation *explanation, const char *metric,
                   const char *subject, const char *reference, guint most_rows)
{
    g_autoptr(GHashTable) shown = g_hash_table_new(NULL, NULL);
    struct drawing drawing = {table_new("rrrrrL"),
                              explanation,
                              metric,
                              shown,
                              explanation->root->reference.total > 0,
                              CLAMP(most_rows, 2, TREE_ROWS)};
    table_row(drawing.table, subject, "calls", reference, "calls", "excess", "call path");
    choose_rows(&drawing);
    add_rows(&drawing, explanation->root, 0);
    table_print(drawing.table, out, 2);
}
