/* SPDX-License-Identifier: MIT */
/* Callgrind's format knows only caller-callee pairs. To keep call paths apart, a function that is
 * on several gets a name for each, as with callgrind's --separate-callers: callee'caller'caller. */
#include <string.h>

#include "config.h"
#include "labels.h"
#include "named_paths.h"

enum { NAMED_CALLERS = 3, CALLER_COLUMNS = 60 };

struct lineage {
    const struct node *node;
    const struct lineage *caller;
};

struct writer {
    FILE *out;
    GHashTable *path_counts; /* by function */
    GHashTable *name_counts; /* by the names given so far */
    GHashTable *entries;
    GHashTable *file_ids;
    GHashTable *written; /* struct written, by node */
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
    const char *name = fmt_frame_name(lineage->node->function);
    name += strspn(name, " ");
    if (GPOINTER_TO_UINT(g_hash_table_lookup(writer->path_counts, lineage->node->function)) > 1) {
        g_autoptr(GString) text = g_string_new(name);
        for (int i = 0; i < NAMED_CALLERS && (lineage = lineage->caller); i++) {
            const char *caller = fmt_frame_name(lineage->node->function);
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

/* A function that has been written. */
struct written {
    guint id;
    const char *file;
    uint64_t line; /* its first */
};

static void write_file(struct writer *writer, const char *key, const char *file)
{
    guint id = GPOINTER_TO_UINT(g_hash_table_lookup(writer->file_ids, file));
    if (id) {
        fprintf(writer->out, "%s=(%u)\n", key, id);
        return;
    }
    id = g_hash_table_size(writer->file_ids) + 1;
    g_hash_table_insert(writer->file_ids, (void *)file, GUINT_TO_POINTER(id));
    fprintf(writer->out, "%s=(%u) %s\n", key, id, file ? safe_text(exported_path(file)) : "???");
}

static int order_entries(const void *first, const void *second)
{
    const struct entry *a = first;
    const struct entry *b = second;
    return FIRST_OF(a->file == b->file ? 0 : g_strcmp0(a->file, b->file), ORDER(a->line, b->line),
                    a->callee == b->callee ? 0
                                           : g_strcmp0(a->callee ? a->callee->function : NULL,
                                                       b->callee ? b->callee->function : NULL));
}

static void join_entries(GArray *entries)
{
    g_array_sort(entries, order_entries);
    struct entry *all = (struct entry *)entries->data;
    guint count = 0;
    for (guint i = 0; i < entries->len; i++) {
        if (count && order_entries(&all[count - 1], &all[i]) == 0) {
            all[count - 1].cost += all[i].cost;
            all[count - 1].calls += all[i].calls;
        } else {
            all[count++] = all[i];
        }
    }
    g_array_set_size(entries, count);
}

/* Readers know a function by its file too: that of its costliest line. */
static const char *choose_file(const GArray *entries)
{
    const struct entry *best = NULL;
    for (guint i = 0; entries && i < entries->len; i++) {
        const struct entry *entry = &g_array_index(entries, struct entry, i);
        if (entry->file && (!best || entry->cost > best->cost))
            best = entry;
    }
    return best ? best->file : NULL;
}

static void write_entry(struct writer *writer, const struct entry *entry)
{
    uint64_t line = entry->line;
    FILE *out = writer->out;
    if (entry->callee) {
        const struct written *callee = g_hash_table_lookup(writer->written, entry->callee);
        /* callgrind_annotate shows a call only under a line that has a cost. */
        if (line)
            fprintf(out, "%" G_GUINT64_FORMAT " 0\n", line);
        write_file(writer, "cfi", callee->file);
        /* Samples and inlined functions have no count of calls, and readers take the cost of 0
         * calls for self cost. */
        fprintf(out, "cfn=(%u)\ncalls=%" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT "\n", callee->id,
                MAX(entry->calls, 1), callee->line);
    }
    fprintf(out, "%" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT "\n", line, entry->cost);
}

/* Callees come first, so that each call can refer to its target by number. */
static void write_function(struct writer *writer, const struct lineage *lineage)
{
    const struct node *node = lineage->node;
    const char *name = fmt_unique_name(writer, lineage);
    FOR_EACH (const struct node, child, node->children)
        write_function(writer, &(struct lineage){child, lineage});
    GArray *entries = g_hash_table_lookup(writer->entries, node);
    if (entries)
        join_entries(entries);
    struct written self = {g_hash_table_size(writer->written) + 1, choose_file(entries), 0};
    fputc('\n', writer->out);
    write_file(writer, "fl", self.file);
    fprintf(writer->out, "fn=(%u) %s\n%s", self.id, name, self.file ? "" : "0 0\n");
    const char *file = self.file;
    for (guint i = 0; entries && i < entries->len; i++) {
        const struct entry *entry = &g_array_index(entries, struct entry, i);
        /* Those with no file come first, at line 0, which means none. */
        if (entry->file && entry->file != file)
            write_file(writer, entry->file == self.file ? "fe" : "fi", file = entry->file);
        write_entry(writer, entry);
        if (!self.line && entry->file == self.file)
            self.line = entry->line;
    }
    g_hash_table_insert(writer->written, (void *)node, g_memdup2(&self, sizeof(self)));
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
    fprintf(out, "positions: line\nevents: %s\nsummary: %" G_GUINT64_FORMAT "\n", event, total);
}

void export_callgrind(FILE *out, const struct selection *selection)
{
    g_autoptr(GHashTable) path_counts = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) name_counts = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) trees = g_ptr_array_new_with_free_func((GDestroyNotify)node_free);
    g_autoptr(GHashTable) entries = entries_new();
    g_autoptr(GHashTable) file_ids = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) written = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    uint64_t total = 0;
    FOR_EACH (const struct part, part, selection->parts) {
        struct node *paths = named_paths_of(part, entries);
        if (part->outermost_only && !paths->total) {
            g_hash_table_remove(entries, paths);
            node_free(paths);
            continue;
        }
        g_ptr_array_add(trees, paths);
        count_paths(path_counts, paths);
        total += paths->total;
    }
    write_header(out, selection, total);
    struct writer writer = {out, path_counts, name_counts, entries, file_ids, written};
    FOR_EACH (const struct node, paths, trees)
        write_function(&writer, &(struct lineage){paths, NULL});
}
