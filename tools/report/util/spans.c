/* SPDX-License-Identifier: MIT */
#include "spans.h"

#include "basics.h"

static int order_starts(const void *first, const void *second)
{
    return ORDER(((const struct span *)first)->start, ((const struct span *)second)->start);
}

void spans_sort(GArray *spans, GCompareFunc order)
{
    g_array_sort(spans, order ? order : order_starts);
    uint64_t reach = 0;
    for (guint i = 0; i < spans->len; i++) {
        struct span *span = &g_array_index(spans, struct span, i);
        span->reach = reach = MAX(reach, span->end);
    }
}

const struct span *spans_holder(const GArray *spans, uint64_t address)
{
    const struct span *all = (const void *)spans->data;
    guint after = 0;
    for (guint high = spans->len; after < high;) {
        guint middle = after + (high - after) / 2;
        if (all[middle].start <= address)
            after = middle + 1;
        else
            high = middle;
    }
    while (after-- && all[after].reach > address)
        if (all[after].end > address)
            return &all[after];
    return NULL;
}

const void *spans_find(const GArray *spans, uint64_t address)
{
    const struct span *span = spans_holder(spans, address);
    return span ? span->item : NULL;
}
