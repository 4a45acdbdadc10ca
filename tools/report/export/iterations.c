/* SPDX-License-Identifier: MIT */
#include "iterations.h"

#include <string.h>

#include "tools/report/model/order.h"
#include "tools/report/view/wording.h"

GPtrArray *part_peaks(const struct part *part)
{
    const struct region *region = part->region;
    GPtrArray *peaks = g_ptr_array_new();
    if (part->peak) {
        g_ptr_array_add(peaks, (void *)part->peak);
        return peaks;
    }
    g_ptr_array_extend(peaks, region->peaks, NULL, NULL);
    FOR_EACH (struct peak, kept, region->kept) {
        guint index;
        if (!sorted_find(region->peaks, kept, order_peaks, &index))
            g_ptr_array_add(peaks, kept);
    }
    FOR_EACH (struct peak, miss, region->misses) {
        guint index;
        if (!sorted_find(region->peaks, miss, order_peaks, &index) &&
            !sorted_find(region->kept, miss, order_peaks, &index))
            g_ptr_array_add(peaks, miss);
    }
    return peaks;
}

int tag_column(const struct tag_columns *columns, const char *key)
{
    for (guint i = 0; i < columns->count; i++)
        if (strcmp(columns->keys[i], key) == 0)
            return (int)i;
    return -1;
}

void tag_columns_add(struct tag_columns *columns, struct tags tags)
{
    for (struct tag tag; tags_next(&tags, &tag);) {
        int column = tag_column(columns, tag.key);
        if (column < 0 && columns->count == MAX_TAG_COLUMNS) {
            columns->dropped++;
            continue;
        }
        if (column < 0) {
            column = (int)columns->count++;
            g_strlcpy(columns->keys[column], tag.key, sizeof(columns->keys[column]));
        }
        columns->textual[column] |= tag.type == PP_TAG_STRING;
    }
}

void tag_columns_add_log(struct tag_columns *columns, const struct region *region)
{
    FOR_EACH (const struct thread, thread, region->threads) {
        FOR_EACH (const struct logged, logged, thread->log)
            tag_columns_add(columns, logged->tags);
    }
}

const char *fmt_dropped_tags(const struct tag_columns *columns)
{
    return fmt("only the first %d tag keys have a column; left out: %s", MAX_TAG_COLUMNS,
               fmt_plural(columns->dropped, "value"));
}
