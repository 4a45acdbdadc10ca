/* SPDX-License-Identifier: MIT */
/* The user's source with its costs, for --source. Each line's text is in the page once. */
#include "page_data.h"
#include "tools/report/symbols/sources.h"
#include "tools/report/view/source_text.h"

/* A file's place in the page's sources. One path may be trusted for one binary, and not another. */
static size_t source_index(struct page_data *page, const char *path, const struct source *source)
{
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(page->source_indices, source));
    if (!place) {
        g_autofree char *name = g_path_get_basename(path);
        json_object *object = append_object(page->sources);
        put_text(object, "name", fmt_text(name));
        put_text(object, "problem", source->problem);
        put_object(object, "text");
        place = (guint)json_object_array_length(page->sources);
        g_hash_table_insert(page->source_indices, (void *)source, GUINT_TO_POINTER(place));
    }
    return place - 1;
}

static void put_context(json_object *texts, const GPtrArray *text, uint64_t around)
{
    if (!text || around > text->len)
        return;
    for (uint64_t number = MAX(less(around, CONTEXT_LINES), 1);
         number <= MIN(around + CONTEXT_LINES, text->len); number++) {
        char key[24];
        g_snprintf(key, sizeof(key), "%" G_GUINT64_FORMAT, number);
        if (!json_object_object_get_ex(texts, key, NULL))
            put(texts, key, json_object_new_string(fmt_source_line(text->pdata[number - 1])));
    }
}

static void put_functions(struct page_data *page, json_object *object, const GPtrArray *lines)
{
    size_t length = 0;
    FOR_EACH (const struct annotated_line, line, lines)
        length += line->functions->len;
    double *row = put_columns(page, put_object(object, "owners"), KEYS("row", "name"), length);
    FOR_EACH (const struct annotated_line, line, lines) {
        FOR_EACH (const char, function, line->functions) {
            row[0] = line_index;
            row[length] = page_function(page, function);
            row++;
        }
    }
}

json_object *page_annotation(struct page_data *page, GPtrArray *taken)
{
    g_autoptr(GPtrArray) files = taken;
    g_autoptr(GPtrArray) lines = g_ptr_array_new();
    FOR_EACH (const struct annotated_file, file, files)
        if (file->is_own)
            g_ptr_array_extend(lines, file->lines, NULL, NULL);
    size_t length = lines->len;
    if (!length)
        return NULL;
    json_object *object = json_object_new_object();
    double *row = put_columns(page, object,
                              KEYS("file", "line", "own", "typicalOwn", "called", "typicalCalled",
                                   "runs", "typicalRuns", "callee", "hasMoreCallees", "perMille"),
                              length);
    FOR_EACH (const struct annotated_file, file, files) {
        if (!file->is_own)
            continue;
        const struct source *source = source_find(file->path, file->place);
        size_t index = source_index(page, file->path, source);
        json_object *texts =
            json_object_object_get(json_object_array_get_idx(page->sources, index), "text");
        FOR_EACH (const struct annotated_line, line, file->lines) {
            put_context(texts, source->lines, line->number);
            const double values[] = {(double)index,
                                     (double)line->number,
                                     page_rounded(line->subject.own),
                                     page_rounded(line->reference.own),
                                     page_rounded(line->subject.called),
                                     page_rounded(line->reference.called),
                                     page_rounded(line->subject.runs),
                                     page_rounded(line->reference.runs),
                                     line->callee ? page_function(page, line->callee) : -1,
                                     line->has_more_callees,
                                     (double)round_to_count(1000 * line->share)};
            for (size_t i = 0; i < PP_COUNT(values); i++)
                row[i * length] = values[i];
            row++;
        }
    }
    put_functions(page, object, lines);
    return object;
}
