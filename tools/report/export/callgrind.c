/* SPDX-License-Identifier: MIT */
/* Callgrind's format knows only caller-callee pairs. To keep call paths apart, a function that is
 * on several gets a name for each, as with callgrind's --separate-callers: callee'caller'caller. */
#include <string.h>

#include "config.h"
#include "labels.h"
#include "paths.h"

enum { NAMED_CALLERS = 3, CALLER_COLUMNS = 60 };

struct lineage {
    const struct node *node;
    const struct lineage *caller;
};

struct writer {
    FILE *out;
    GHashTable *path_counts; /* by function */
    GHashTable *name_counts; /* by the names given so far */
    guint last_id;
};

static guint count_up(GHashTable *counts, const char *key)
{
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, key)) + 1;
    g_hash_table_insert(counts, (void *)key, GUINT_TO_POINTER(count));
    return count;
}

static void count_paths(GHashTable *counts, const struct node *node)
{
    count_up(counts, node->function);
    FOR_EACH (const struct node, child, node->children)
        count_paths(counts, child);
}

static const char *fmt_unique_name(struct writer *writer, const struct lineage *lineage)
{
    const char *name = fmt_node_name(lineage->node);
    name += strspn(name, " ");
    if (GPOINTER_TO_UINT(g_hash_table_lookup(writer->path_counts, lineage->node->function)) > 1) {
        g_autoptr(GString) text = g_string_new(name);
        for (int i = 0; i < NAMED_CALLERS && (lineage = lineage->caller); i++) {
            const char *caller = fmt_node_name(lineage->node);
            g_string_append_c(text, '\'');
            g_string_append(text, strlen(caller) > CALLER_COLUMNS
                                      ? fmt_within(caller, CALLER_COLUMNS)
                                      : caller);
        }
        name = fmt("%s", text->str);
    }
    for (guint uses; (uses = count_up(writer->name_counts, name)) > 1;)
        name = fmt("%s'%u", name, uses);
    return name;
}

/* Callees come first, so that each call can refer to its target by number. Returns that number. */
static guint write_function(struct writer *writer, const struct lineage *lineage)
{
    const struct node *node = lineage->node;
    const char *name = fmt_unique_name(writer, lineage);
    guint *callees = g_new(guint, node->children->len);
    for (guint i = 0; i < node->children->len; i++)
        callees[i] = write_function(writer, &(struct lineage){node->children->pdata[i], lineage});
    guint id = ++writer->last_id;
    fprintf(writer->out, "\nfn=(%u) %s\n0 %" G_GUINT64_FORMAT "\n", id, name, node->self);
    for (guint i = 0; i < node->children->len; i++) {
        const struct node *child = node->children->pdata[i];
        /* Samples have no count of calls, and readers take the cost of 0 calls for self cost. */
        fprintf(writer->out, "cfn=(%u)\ncalls=%" G_GUINT64_FORMAT " 0\n0 %" G_GUINT64_FORMAT "\n",
                callees[i], MAX(child->calls, 1), child->total);
    }
    g_free(callees);
    return id;
}

static void write_header(FILE *out, const struct selection *selection, uint64_t total)
{
    const struct capture *capture = selection->capture;
    fprintf(out, "# callgrind format\nversion: 1\ncreator: peakprof " PP_VERSION "\ncmd: %s\n",
            fmt_text(capture->program));
    fprintf(out, "desc: Metric: %s\n", fmt_metric(capture));
    FOR_EACH (const struct part, part, selection->parts) {
        const struct peak *peak = part->peak;
        if (peak)
            fprintf(out, "desc: Peak: iteration %" G_GUINT64_FORMAT " of %s on %s%s%s\n",
                    peak->iteration, fmt_text(part->region->name), fmt_thread(capture, peak),
                    peak->tags.size ? ", " : "", fmt_tags(peak->tags));
    }
    g_autofree char *event = g_strdup(capture->metrics[0][0] ? capture->metrics[0] : "cost");
    g_strcanon(event, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
    fprintf(out, "positions: line\nevents: %s\nsummary: %" G_GUINT64_FORMAT "\n\nfl=(1) ???\n",
            event, total);
}

void export_callgrind(FILE *out, const struct selection *selection)
{
    g_autoptr(GHashTable) path_counts = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) name_counts = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) trees = g_ptr_array_new_with_free_func((GDestroyNotify)node_free);
    uint64_t total = 0;
    FOR_EACH (const struct part, part, selection->parts) {
        struct node *paths = paths_of(part);
        if (part->outermost_only && !paths->total) {
            node_free(paths);
            continue;
        }
        g_ptr_array_add(trees, paths);
        count_paths(path_counts, paths);
        total += paths->total;
    }
    write_header(out, selection, total);
    struct writer writer = {out, path_counts, name_counts, 0};
    FOR_EACH (const struct node, paths, trees)
        write_function(&writer, &(struct lineage){paths, NULL});
}
